// What the user has typed and not yet saved. It lives apart from the config, so that no reload,
// redraw or conflict can lose it.

/** @import {Note} from '../lib/parts.js' */
/** @import {Raw} from './values.js' */
import { call, messageOf, Refusal } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { reload, store } from './store.js';

/**
 * @typedef {object} Draft
 * @property {Map<string, Raw>} edits by the field's path
 * @property {string} revision of the config when the first of the edits was made
 * @property {boolean} conflict
 * @property {boolean} open
 * @property {boolean} busy
 * @property {boolean} removing whether a removal awaits its confirmation
 * @property {Note[]} notes
 * @typedef {{id?: string, notes?: string[]}} Edited
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} key the screen and the entry's id, as in `models:cheap`; a new entry has no id */
export function draftOf(key) {
  const draft = drafts.get(key) ?? { edits: new Map(), revision: '', conflict: false, open: false, busy: false, removing: false, notes: [] };
  drafts.set(key, draft);
  return draft;
}

/** Lists the keys of the drafts that hold edits, on one screen or on all. */
export const unsaved = (screen = '') => [...drafts].filter(([key, draft]) => key.startsWith(screen) && draft.edits.size > 0).map(([key]) => key);

/** @param {string} key */
export function forget(key) {
  drafts.delete(key);
  redraw();
}

/**
 * @param {Draft} draft
 * @param {string} path
 * @param {Raw | undefined} raw undefined takes the edit back
 */
export function setEdit(draft, path, raw) {
  if (draft.edits.size === 0) Object.assign(draft, { revision: store.config?.revision, conflict: false, notes: [] });
  if (raw === undefined) draft.edits.delete(path);
  else draft.edits.set(path, raw);
  redraw();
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
  Object.assign(draft, { busy: true, removing: false, notes: [] });
  redraw();
  try {
    return await work();
  } catch (error) {
    draft.notes.push({ tone: 'bad', text: messageOf(error) });
    draft.open = true;
    return undefined;
  } finally {
    draft.busy = false;
    redraw();
  }
}

/**
 * Edits the config, unless it has changed since the user began.
 * @param {Draft} draft
 * @param {object} args of tri_config
 * @returns {Promise<Edited>}
 */
export async function send(draft, args) {
  const revision = draft.edits.size > 0 ? draft.revision : store.config?.revision;
  try {
    /** @type {Edited} */
    const edited = await call('tri_config', args, revision);
    await reload();
    // The page's own edit is no conflict for the other cards.
    for (const other of drafts.values()) {
      if (other.revision === revision) other.revision = store.config?.revision ?? '';
    }
    return edited;
  } catch (error) {
    if (!(error instanceof Refusal) || error.kind !== 'conflict') throw error;
    await reload();
    if (store.config?.revision === revision) throw error;
    Object.assign(draft, { revision: store.config?.revision, conflict: true });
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
