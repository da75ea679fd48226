// What the user has typed and not yet saved. It lives apart from the config, so that no reload,
// redraw or conflict can lose it.

/** @import {Note} from '../lib/parts.js' */
/** @import {Clash} from '../lib/types.js' */
/** @import {Field, Raw} from './values.js' */
import { isOver, messageOf, request } from '../lib/api.js';
import { agrees } from '../lib/confirm.js';
import { bringIntoView, redraw } from '../lib/dom.js';
import { reload, store } from './store.js';
import { toRaw, valueAt } from './values.js';
import { overwriting } from './wording.js';

/**
 * @typedef {object} Draft
 * @property {string} key
 * @property {Map<string, Raw>} edits by the field's path
 * @property {Map<string, unknown>} began what the file held in each edited field when the user began to edit it
 * @property {string} revision of the config when the first of the edits was made
 * @property {object} base the entry at that revision
 * @property {boolean} open
 * @property {boolean} busy
 * @property {AbortController | null} test stops the test of a connection that is under way
 * @property {Note[]} notes
 * @property {string} [notedAt] the revision that the notes speak of
 * @typedef {{id?: string, notes?: string[], clashes?: Clash[], revision?: string, warnings?: string[]}} Edited
 */

/** @type {Map<string, Draft>} */
const drafts = new Map();

/** @param {string} key the screen and the entry's id, as in `models:cheap`; a new entry has no id */
export function draftOf(key) {
  const draft = drafts.get(key) ?? {
    key,
    edits: new Map(),
    began: new Map(),
    revision: '',
    base: {},
    open: false,
    busy: false,
    test: null,
    notes: [],
  };
  drafts.set(key, draft);
  return draft;
}

/** Lists the keys of the drafts that hold edits, on one screen or on all. */
export const unsaved = (screen = '') =>
  [...drafts].filter(([key, draft]) => key.startsWith(screen) && draft.edits.size > 0).map(([key]) => key);

/** @param {string} key */
export function forget(key) {
  drafts.get(key)?.test?.abort();
  drafts.delete(key);
  redraw();
}

/**
 * @param {Draft} draft
 * @param {Field} field
 * @param {Raw} raw
 * @param {object} saved the entry as the form shows it; an edit back to its value is no edit
 */
export function setEdit(draft, field, raw, saved) {
  const inFile = valueAt(saved, field.path);
  if (draft.edits.size === 0) Object.assign(draft, { revision: store.config?.revision, base: saved, notes: [] });
  if (!draft.edits.has(field.path)) draft.began.set(field.path, inFile);
  if (String(raw) === String(toRaw(field, inFile))) draft.edits.delete(field.path);
  else draft.edits.set(field.path, raw);
  if (draft.edits.size === 0) draft.notes = []; // a refusal was about the edit that has just been taken back
  redraw();
}

/**
 * The notes that are still true: the file has not changed since, and no outage that they tell of has ended.
 * @param {Draft} draft
 */
export const notesOn = (draft) =>
  draft.notedAt === store.config?.revision ? draft.notes.filter((note) => !isOver(note.text)) : [];

/** A screen that is entered anew starts without the news of the last visit. */
export function dropOldNotes() {
  for (const draft of drafts.values()) {
    if (draft.edits.size === 0) draft.notes = [];
  }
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
  Object.assign(draft, { notes, notedAt: store.config?.revision });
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
 * Edits the config. The engine merges the edit with what has changed in the file, and the user settles any clash.
 * @param {object} edit
 * @param {string} [revision] of the config that the user saw
 * @param {Field[]} fields name the values of a clash
 * @returns {Promise<Edited | undefined>} nothing if the user went back
 */
export async function send(edit, revision = store.config?.revision, fields = []) {
  const known = store.config?.warnings ?? [];
  /** @type {Edited} */
  const edited = await request('edit', {}, { method: 'POST', body: JSON.stringify({ ...edit, revision }) }).finally(
    reload,
  );
  if (!edited.clashes) return { ...edited, warnings: store.config?.warnings.filter((text) => !known.includes(text)) };
  return (await agrees(overwriting(edited.clashes, fields))) ? send(edit, edited.revision, fields) : undefined;
}

/**
 * @param {Edited} edited
 * @returns {Note[]}
 */
export function notesOf({ notes = [], warnings = [] }) {
  /** @type {Note[]} */
  const all = [...warnings, ...notes].map((text) => ({ tone: warnings.includes(text) ? 'warn' : 'info', text }));
  // The step that comes next is told to a caller of the tool; the page has its own guidance.
  return all.filter(({ text }) => !text.includes('tri_config'));
}
