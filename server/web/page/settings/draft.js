// What the user has typed and not yet saved. It lives apart from the config, so that no reload,
// redraw or conflict can lose it.

/** @import {Note} from '../lib/parts.js' */
/** @import {Raw} from './values.js' */
import { call, messageOf, Refusal } from '../lib/api.js';
import { bringIntoView, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { reload, store } from './store.js';

/**
 * @typedef {object} Draft
 * @property {string} key
 * @property {Map<string, Raw>} edits by the field's path
 * @property {Map<string, string>} began what the file held in each edited field when the user began to edit it
 * @property {string} revision of the config when the first of the edits was made
 * @property {boolean} open
 * @property {boolean} busy
 * @property {AbortController | null} test stops the test of a connection that is under way
 * @property {Note[]} notes
 * @typedef {{id?: string, notes?: string[]}} Edited
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} key the screen and the entry's id, as in `models:cheap`; a new entry has no id */
export function draftOf(key) {
  const draft = drafts.get(key) ?? { key, edits: new Map(), began: new Map(), revision: '', open: false, busy: false, test: null, notes: [] };
  drafts.set(key, draft);
  return draft;
}

/** Lists the keys of the drafts that hold edits, on one screen or on all. */
export const unsaved = (screen = '') => [...drafts].filter(([key, draft]) => key.startsWith(screen) && draft.edits.size > 0).map(([key]) => key);

/** @param {string} key */
export function forget(key) {
  drafts.get(key)?.test?.abort();
  drafts.delete(key);
  redraw();
}

/**
 * @param {Draft} draft
 * @param {string} path
 * @param {Raw} raw
 * @param {Raw} inFile an edit back to this value is no edit
 */
export function setEdit(draft, path, raw, inFile) {
  if (draft.edits.size === 0) Object.assign(draft, { revision: store.config?.revision, notes: [] });
  if (!draft.edits.has(path)) draft.began.set(path, String(inFile));
  if (String(raw) === String(inFile)) draft.edits.delete(path);
  else draft.edits.set(path, raw);
  redraw();
}

/**
 * @param {string} key
 * @param {string} part
 */
export const elementId = (key, part) => `${encodeURIComponent(key)}/${part}`;

/**
 * Shows notes on a card. A failure among them opens the card, and takes the view and the focus.
 * @param {Draft} draft
 * @param {Note[]} notes
 */
export function report(draft, notes) {
  draft.notes = notes;
  redraw();
  if (!notes.some((note) => note.tone === 'bad')) return;
  draft.open = true;
  bringIntoView(elementId(draft.key, 'notes'));
}

/**
 * Runs one thing at a time for a card, and shows its failure there.
 * @template T
 * @param {Draft} draft
 * @param {() => Promise<T>} work
 * @returns {Promise<T | undefined>}
 */
export async function attempt(draft, work) {
  if (draft.busy) return undefined;
  draft.test?.abort();
  Object.assign(draft, { busy: true, notes: [] });
  redraw();
  try {
    return await work();
  } catch (error) {
    report(draft, [{ tone: 'bad', text: messageOf(error) }]);
    return undefined;
  } finally {
    draft.busy = false;
    redraw();
  }
}

/**
 * Edits the config, unless the file is no longer what the page shows.
 * @param {object} args of tri_config
 * @param {string} [revision] of the config that the user saw
 * @returns {Promise<Edited>}
 */
export async function send(args, revision = store.config?.revision) {
  try {
    /** @type {Edited} */
    const edited = await call('tri_config', args, { revision });
    await reload();
    return edited;
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind !== 'conflict') throw error;
    await reload();
    if (store.config?.revision === revision) throw error;
    throw new Error(t('The config was changed elsewhere, so nothing was saved. The page now shows that change, with your edits kept. Check them and try again.'));
  }
}

/**
 * @param {Edited} edited
 * @returns {Note[]}
 */
export function notesOf(edited) {
  // The step that comes next is told to a caller of the tool; the page has its own guidance.
  return (edited.notes ?? []).filter((text) => !text.includes('tri_config')).map((text) => ({ tone: 'info', text }));
}
