// What a card's form holds, and what saving it does.

/** @import {Child} from '../lib/dom.js' */
/** @import {Question} from '../lib/confirm.js' */
/** @import {Field, Raw, Spec} from './values.js' */
import { agrees } from '../lib/confirm.js';
import { afterRedraw, bringIntoView, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { attempt, draftOf, elementId, forget, notesOf, report, send } from './draft.js';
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
 * @property {(spec: Spec, read: Read, agreed: boolean) => object} save gives the edit; `agreed` says that its question
 *   got a yes
 * @property {(edits: Map<string, Raw>, read: Read) => Question | false} [asks] before a save that changes more than its
 *   own fields
 * @property {() => void} [onSaved]
 * @property {{label: string, args: object, warning?: string}} [remove]
 * @property {{taken: string[], from: (read: Read) => string}} [fresh] for a new entry, what its id follows
 */

/** @type {(entry: object, edits?: Map<string, Raw>) => Read} */
const reader = (entry, edits) => (path) => String(edits?.get(path) ?? valueAt(entry, path) ?? '');

/** @param {Card} card */
export function formOf(card) {
  const draft = draftOf(card.key);
  const read = reader(card.saved, draft.edits);
  const fields = card.fields(read);
  // A change in the file may take a field off the form.
  // One that the user has edited stays, or the edit would be dropped.
  const hidden = card
    .fields(reader(draft.base, draft.edits))
    .filter(({ path }) => draft.edits.has(path) && !fields.some((field) => field.path === path));
  const followed = card.fresh && idFrom(card.fresh.from(read), card.fresh.taken);
  return {
    draft,
    read,
    fields: [...fields, ...hidden],
    saved: card.fresh ? { ...card.saved, id: followed } : card.saved,
  };
}

/**
 * The filled fields that the edits have taken off the form, as another kind does with a layer's gate.
 * @param {Card} card
 * @param {Field[]} shown
 */
function lostFields(card, shown) {
  const isFilled = (/** @type {Field} */ field) => String(toRaw(field, valueAt(card.saved, field.path))) !== '';
  return card
    .fields(reader(card.saved))
    .filter((field) => !field.replaced && isFilled(field) && !shown.some(({ path }) => path === field.path));
}

/** @param {Field[]} lost */
function clearing(lost) {
  const text = t('These no longer apply, so saving clears them: {0}', lost.map(({ label }) => `“${label}”`).join(' '));
  return { title: t('Clear other fields too?'), text, yes: t('Save') };
}

/**
 * @param {Card} card
 * @returns {Promise<string | undefined>} the entry's id, if it was saved
 */
export async function save(card) {
  const { draft, read, fields, saved } = formOf(card);
  const sent = new Map(draft.edits);
  const revision = sent.size > 0 ? draft.revision : store.config?.revision;
  const lost = lostFields(card, fields);
  if (draft.busy || (lost.length > 0 && !(await agrees(clearing(lost))))) return undefined;
  const question = card.asks?.(sent, reader(saved, sent));
  const answer = question ? await agrees(question) : true;
  const edited =
    answer &&
    (await attempt(draft, async () => {
      const { id, ...spec } = specOf(fields, sent, draft.began);
      for (const { path } of lost) spec[path.split('.')[0]] = null;
      const edit = card.save(spec, read, Boolean(question) && answer === true);
      if (!card.fresh) return send(edit, revision, fields);
      const freshId = String(id ?? valueAt(saved, 'id'));
      // Some of the engine's actions would update the entry that has this id.
      if (isTaken(freshId, card.fresh.taken)) throw new Error(t('The id “{0}” is taken. Choose another.', freshId));
      return send({ ...edit, id: freshId }, revision, fields);
    }));
  if (!edited) return undefined;
  // What was typed while the save was under way is still unsaved.
  for (const [path, raw] of sent) {
    if (draft.edits.get(path) === raw) draft.edits.delete(path);
  }
  draft.revision = store.config?.revision ?? '';
  const key = edited.id ? `${card.key.split(':')[0]}:${edited.id}` : card.key;
  draftOf(key).open = true;
  report(draftOf(key), [{ tone: 'good', text: t('Saved.') }, ...notesOf(edited)]);
  if (key !== card.key) {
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
  const revision = store.config?.revision;
  const text = [t('Its entry is taken out of the config. This cannot be undone.'), ' ', card.remove?.warning];
  const agreed = await agrees({ title: t('Remove “{0}”?', card.title), text, yes: t('Yes, remove') });
  const edited = agreed && (await attempt(draft, () => send(card.remove?.args ?? {}, revision, formOf(card).fields)));
  if (!edited) return;
  forget(card.key);
  report(draftOf(card.key.split(':')[0]), [
    { tone: 'good', text: t('Removed “{0}”.', card.title) },
    ...notesOf(edited),
  ]);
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
export const discarding = (title) => ({
  title: t('Discard your edits?'),
  text: t('What you typed in “{0}” is not saved.', title),
  yes: t('Discard'),
});
