// What a card's form holds, and what saving it does.

/** @import {Child} from '../lib/dom.js' */
/** @import {Field, Raw, Spec} from './values.js' */
import { afterRedraw, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { attempt, draftOf, forget, notesOf, send } from './draft.js';
import { idFrom, isTaken, specOf, valueAt } from './values.js';

/**
 * @typedef {(path: string) => string} Read gives a field as it now stands, edited or not
 * @typedef {object} Card
 * @property {string} key as for draftOf
 * @property {string} title
 * @property {string} [summary] its one line when folded
 * @property {Child} [badges]
 * @property {Child} [tools] controls that work while it is folded
 * @property {Child} [intro] what comes before the fields
 * @property {Child} [actions] buttons beside Save
 * @property {object} saved the entry in the config, or a new one's first values
 * @property {(read: Read) => Field[]} fields
 * @property {(spec: Spec, read: Read) => object} save gives the arguments of tri_config
 * @property {() => void} [onSaved]
 * @property {{label: string, args: object}} [remove]
 * @property {{taken: string[], from: (read: Read) => string}} [fresh] for a new entry, what its id follows
 */

/**
 * @param {string} key
 * @param {string} part
 */
export const elementId = (key, part) => `${encodeURIComponent(key)}/${part}`;

/** @param {Card} card */
export function formOf(card) {
  const draft = draftOf(card.key);
  /** @type {Read} */
  const read = (path) => String(draft.edits.get(path) ?? valueAt(card.saved, path) ?? '');
  const followed = card.fresh && idFrom(card.fresh.from(read), card.fresh.taken);
  return { draft, read, fields: card.fields(read), saved: card.fresh ? { ...card.saved, id: followed } : card.saved };
}

/**
 * @param {Card} card
 * @returns {Promise<string | undefined>} the entry's id, if it was saved
 */
export async function save(card) {
  const { draft, read, fields, saved } = formOf(card);
  const sent = new Map(draft.edits);
  const edited = await attempt(draft, async () => {
    const { id, ...spec } = specOf(fields, sent, saved);
    if (!card.fresh) return send(draft, card.save(spec, read));
    const freshId = String(id ?? valueAt(saved, 'id'));
    // Some of the engine's actions would update the entry that has this id.
    if (isTaken(freshId, card.fresh.taken)) throw new Error(t('The id “{0}” is taken. Choose another.', freshId));
    return send(draft, { ...card.save(spec, read), id: freshId });
  });
  if (!edited) return undefined;
  // What was typed while the save was under way is still unsaved.
  for (const [path, raw] of sent) {
    if (draft.edits.get(path) === raw) draft.edits.delete(path);
  }
  const key = card.fresh ? card.key + edited.id : card.key;
  Object.assign(draftOf(key), { open: true, conflict: false, notes: [{ tone: 'good', text: t('Saved.') }, ...notesOf(edited)] });
  if (card.fresh) {
    forget(card.key);
    afterRedraw(elementId(key, 'head'));
  }
  card.onSaved?.();
  redraw();
  return edited.id ?? '';
}

/** @param {Card} card */
export async function remove(card) {
  const draft = draftOf(card.key);
  const edited = await attempt(draft, () => send(draft, card.remove?.args ?? {}));
  if (!edited) return;
  forget(card.key);
  draftOf(card.key.split(':')[0]).notes = [{ tone: 'good', text: t('Removed “{0}”.', card.title) }, ...notesOf(edited)];
  afterRedraw('title');
}

/**
 * Opens a card, and moves the keyboard to it.
 * @param {string} key
 */
export function reveal(key) {
  draftOf(key).open = true;
  afterRedraw(elementId(key, 'card'), (card) => {
    card.scrollIntoView({ block: 'nearest' });
    /** @type {HTMLElement | null} */ (card.querySelector('form :is(input, select)'))?.focus();
  });
}

/** @param {Raw} raw */
export const asText = (raw) => (typeof raw === 'boolean' ? t(raw ? 'Yes' : 'No') : String(raw) || '—');
