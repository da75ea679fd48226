/** @import {Problem} from './types.js' */
import { redraw } from './dom.js';
import { t } from './i18n.js';

// Storage belongs to one port, unlike a cookie, and serves a reload or a second tab.
const given = new URLSearchParams(location.search).get('token');
if (given) {
  localStorage.setItem('token', given);
  history.replaceState(null, '', `/${location.hash}`);
}

/** A call that the engine, or the way to it, turned down. */
export class Refusal extends Error {
  /** @param {Problem} problem */
  constructor({ kind, message }) {
    super(message);
    this.kind = kind;
  }
}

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
  if (!response || response.status === 401) {
    throw new Error(t('triad is not answering. Run “triad ui” again, and open the address that it prints.'));
  }
  const result = await response.json();
  // A run that ended in an error is a result, not a refusal.
  if (result?.status === 'error' && !result.runId) throw new Refusal(result.error);
  return result;
}

/**
 * @template T
 * @param {string} tool
 * @param {object} args
 * @param {{revision?: string, signal?: AbortSignal}} options `revision` makes an edit a conflict if the config has changed since
 * @returns {Promise<T>}
 */
export function call(tool, args, { revision, signal } = {}) {
  return request('call', {}, { method: 'POST', signal, body: JSON.stringify({ tool, arguments: args, revision }) });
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
