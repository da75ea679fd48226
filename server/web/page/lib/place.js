// Keeps the user's place. A new screen starts at its title, and one that is come back to starts at the link that led away.

import { redraw } from './dom.js';

/** @type {Map<string, {top: number, link: string | null}>} by the address that was left */
const places = new Map();

export function keepPlaces() {
  history.scrollRestoration = 'manual';
  addEventListener('click', ({ target }) => {
    const link = target instanceof Element && target.closest('main a:not(.back)');
    if (link) places.set(location.hash || '#/runs', { top: scrollY, link: link.getAttribute('href') });
    else if (target instanceof Element && target.closest('nav a')) places.clear();
  }, true);
}

/**
 * A screen may still be loading, so this waits until it has its title.
 * @param {AbortSignal} signal ends the visit
 */
export function arrive(signal) {
  const place = places.get(location.hash || '#/runs');
  const observer = new MutationObserver(settle);
  function settle() {
    const title = document.getElementById('title');
    if (!title || (place && document.querySelector('main .loading'))) return;
    observer.disconnect();
    const link = [...document.querySelectorAll('main a')].find((a) => a.getAttribute('href') === place?.link);
    (link instanceof HTMLElement ? link : title).focus({ preventScroll: true });
    scrollTo(0, place?.top ?? 0);
  }
  signal.addEventListener('abort', () => observer.disconnect());
  redraw();
  observer.observe(document.body, { childList: true, subtree: true });
}
