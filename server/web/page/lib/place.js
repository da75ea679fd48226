// Keeps the user's place. A link leads to the title of its screen, and Back or Forward to where the screen was left.

import { redraw } from './dom.js';

/** @type {Map<string, {top: number, link?: string | null}>} by address */
const places = new Map();

const here = () => location.hash || '#/runs';

export function keepPlaces() {
  history.scrollRestoration = 'manual';
  addEventListener('scroll', () => places.set(here(), { ...places.get(here()), top: scrollY }));
  addEventListener(
    'click',
    ({ target }) => {
      const link = target instanceof Element ? target.closest('a') : null;
      places.set(here(), { top: scrollY, link: link?.getAttribute('href') });
      if (link && !link.matches('.back')) places.delete(link.hash);
    },
    true,
  );
}

/**
 * A screen may still be loading, so this waits until it has its title.
 * @param {AbortSignal} signal ends the visit
 */
export function arrive(signal) {
  const place = places.get(here());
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
