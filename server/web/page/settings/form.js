// What a card's form holds, and what saving it does.

/** @import {Child} from '../lib/dom.js' */
/** @import {Question} from '../lib/confirm.js' */
/** @import {Field, Raw, Spec} from './values.js' */
import { agrees } from '../lib/confirm.js';
import { afterRedraw, bringIntoView, h, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { attempt, draftOf, elementId, forget, notesOf, send } from './draft.js';
import { store } from './store.js';
import { idFrom, isTaken, specOf, toRaw, valueAt } from './values.js';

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
 * @property {(read: Read) => Question | false} [asks] before a save that changes more than its own fields
 * @property {() => void} [onSaved]
 * @property {{label: string, args: object}} [remove]
 * @property {{taken: string[], from: (read: Read) => string}} [fresh] for a new entry, what its id follows
 */

/** @param {Card} card */
export function formOf(card) {
  const draft = draftOf(card.key);
  /** @type {Read} */
  const read = (path) => String(draft.edits.get(path) ?? valueAt(card.saved, path) ?? '');
  const followed = card.fresh && idFrom(card.fresh.from(read), card.fresh.taken);
  return { draft, read, fields: card.fields(read), saved: card.fresh ? { ...card.saved, id: followed } : card.saved };
}

/**
 * Lists the edited fields that have also changed in the file since. A hidden value may have, whenever the file has.
 * @param {Card} card
 */
export function clashes(card) {
  const { draft, fields, saved } = formOf(card);
  return fields.filter((field) => !card.fresh && draft.edits.has(field.path) && (
    String(toRaw(field, valueAt(saved, field.path))) !== draft.began.get(field.path) || (field.masked && draft.revision !== store.config?.revision)));
}

/**
 * @param {Card} card
 * @returns {(Question | false | undefined)[]}
 */
function questionsOf(card) {
  const { read, saved } = formOf(card);
  const theirs = clashes(card).map((field) => h('p.theirs', {}, `${field.label}: ${asText(toRaw(field, valueAt(saved, field.path)))}`));
  return [
    theirs.length > 0 && { title: t('Overwrite what was changed elsewhere?'), text: [h('p', {}, t('The file has changed since you began. It now holds:')), theirs], yes: t('Overwrite') },
    card.asks?.(read),
  ];
}

/**
 * @param {Card} card
 * @returns {Promise<string | undefined>} the entry's id, if it was saved
 */
export async function save(card) {
  const { draft, read, fields, saved } = formOf(card);
  const sent = new Map(draft.edits);
  const revision = store.config?.revision;
  for (const question of draft.busy ? [] : questionsOf(card)) {
    if (question && !await agrees(question)) return undefined;
  }
  const edited = await attempt(draft, async () => {
    const { id, ...spec } = specOf(fields, sent, saved);
    if (!card.fresh) return send(card.save(spec, read), revision);
    const freshId = String(id ?? valueAt(saved, 'id'));
    // Some of the engine's actions would update the entry that has this id.
    if (isTaken(freshId, card.fresh.taken)) throw new Error(t('The id “{0}” is taken. Choose another.', freshId));
    return send({ ...card.save(spec, read), id: freshId }, revision);
  });
  if (!edited) return undefined;
  // What was typed while the save was under way is still unsaved.
  for (const [path, raw] of sent) {
    if (draft.edits.get(path) === raw) draft.edits.delete(path);
    else draft.began.set(path, String(raw));
  }
  const key = card.fresh ? card.key + edited.id : card.key;
  Object.assign(draftOf(key), { open: true, notes: [{ tone: 'good', text: t('Saved.') }, ...notesOf(edited)] });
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
  const question = { title: t('Remove “{0}”?', card.title), text: t('Its entry is taken out of the config. This cannot be undone.'), yes: t('Yes, remove') };
  const edited = await agrees(question) && await attempt(draft, () => send(card.remove?.args ?? {}));
  if (!edited) return;
  forget(card.key);
  draftOf(card.key.split(':')[0]).notes = [{ tone: 'good', text: t('Removed “{0}”.', card.title) }, ...notesOf(edited)];
  bringIntoView('title');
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

/** @param {string} title of a card */
export const discarding = (title) => ({ title: t('Discard your edits?'), text: t('What you typed in “{0}” is not saved.', title), yes: t('Discard') });
