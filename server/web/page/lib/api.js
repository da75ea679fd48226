import { redraw } from './dom.js';
import { t } from './i18n.js';

// Storage belongs to one port, unlike a cookie, and serves a reload or a second tab.
const given = new URLSearchParams(location.search).get('token');
if (given) {
  localStorage.setItem('token', given);
  history.replaceState(null, '', `/${location.hash}`);
}

let answering = true;
let outage = '';

/**
 * Tells a message about an outage that has since ended.
 * @param {string} message
 */
export const isOver = (message) => answering && message === outage;

/** Whether the last request got an answer, be it a refusal. */
export const isAnswering = () => answering;

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * @template T
 * @param {string} path
 * @param {Record<string, string>} query
 * @param {RequestInit} options
 * @returns {Promise<T>}
 */
export async function request(path, query = {}, options = {}) {
  const headers = { 'X-Triad-Token': localStorage.getItem('token') ?? '' };
  const response = await fetch(`/api/${path}?${new URLSearchParams(query)}`, { ...options, headers }).catch(() => null);
  answering = Boolean(response) && response?.status !== 401;
  if (!response || !answering) {
    outage = t('triad is not answering. Run “triad ui” again, and open the address that it prints.');
    throw new Error(outage);
  }
  const result = await response.json();
  // A run that ended in an error is a result, not a refusal.
  if (result?.status === 'error' && !result.runId) throw new Error(result.error.message);
  return result;
}

/**
 * @template T
 * @param {string} tool
 * @param {object} args
 * @param {{signal?: AbortSignal}} options
 * @returns {Promise<T>}
 */
export function call(tool, args, { signal } = {}) {
  return request('call', {}, { method: 'POST', signal, body: JSON.stringify({ tool, arguments: args }) });
}

/**
 * Loads now, and again after each pause while the tab is visible, until the signal ends.
 * @param {AbortSignal} signal
 * @param {{problem: string}} state is told why the last load failed
 * @param {() => Promise<number>} load returns the milliseconds to pause
 */
export async function watch(signal, state, load) {
  for (let first = true; !signal.aborted; first = false) {
    let pause = 1000;
    if (first || !document.hidden) {
      try {
        pause = await load();
        state.problem = '';
      } catch (error) {
        state.problem = messageOf(error);
      }
      redraw();
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}
