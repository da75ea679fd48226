/** @import {Card} from './form.js' */
/** @import {Field, Raw} from './values.js' */
import { afterRedraw, h, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { badge, button, notices } from '../lib/parts.js';
import { draftOf, forget, setEdit } from './draft.js';
import { fieldView } from './fields.js';
import { asText, elementId, formOf, remove, save } from './form.js';
import { toRaw, valueAt } from './values.js';

/** @param {Card} card */
export function cardView(card) {
  const draft = draftOf(card.key);
  const fold = () => {
    draft.open = !draft.open;
    redraw();
  };
  const head = card.fresh
    ? h('span.fold', {}, icon('add'), h('strong', {}, card.title))
    : h('button.fold', { id: elementId(card.key, 'head'), type: 'button', 'aria-expanded': draft.open, onclick: fold },
      icon('fold'), h('strong', {}, card.title), h('span.summary', {}, card.summary));
  return h(card.fresh ? 'section.card.fresh' : 'section.card', { id: elementId(card.key, 'card'), 'data-card': card.key, 'aria-busy': draft.busy },
    h('header', {}, h('h2', {}, head), h('div.row', {}, !card.fresh && draft.edits.size > 0 && badge(t('Unsaved'), 'live'), card.badges, card.tools)),
    draft.open && formView(card));
}

/** @param {Card} card */
function formView(card) {
  const { draft, fields, saved } = formOf(card);
  /** @param {Field} field */
  const view = (field) => {
    const before = toRaw(field, valueAt(saved, field.path));
    const edit = draft.edits.get(field.path);
    const set = (/** @type {Raw} */ raw) => setEdit(draft, field.path, String(raw) === String(before) ? undefined : raw);
    const compared = draft.conflict && edit !== undefined && !card.fresh && field.type !== 'secret';
    return fieldView(field, elementId(card.key, field.path), edit ?? before, set, compared && h('p.hint.theirs', {}, t('In the file: {0}', asText(before))));
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (card.fresh || draft.edits.size > 0) save(card);
  };
  const advanced = fields.filter((field) => field.advanced);
  return h('form', { onsubmit, 'aria-label': card.title },
    card.intro,
    h('div.fields', {}, fields.filter((field) => !field.advanced).map(view)),
    advanced.length > 0 && h('details', {}, h('summary', {}, t('More options')), h('div.fields', {}, advanced.map(view))),
    h('div.notes', { 'aria-live': 'polite' }, notices(draft.notes)),
    h('footer', {}, buttons(card), removal(card)));
}

/** @param {Card} card */
function buttons(card) {
  const draft = draftOf(card.key);
  const dirty = Boolean(card.fresh) || draft.edits.size > 0;
  const discard = () => {
    forget(card.key);
    draftOf(card.key).open = !card.fresh;
    afterRedraw(card.fresh ? 'add' : elementId(card.key, 'head'));
  };
  return h('div.row', {},
    h('button.button.primary', { type: 'submit', 'aria-disabled': draft.busy || !dirty }, t('Save')),
    card.actions,
    dirty && button(t('Discard'), discard, { look: 'quiet' }));
}

/** @param {Card} card */
function removal(card) {
  if (!card.remove) return null;
  const draft = draftOf(card.key);
  const id = elementId(card.key, 'remove');
  const ask = () => {
    draft.removing = !draft.removing;
    afterRedraw(id);
  };
  return h('div.row', {},
    draft.removing && button(t('Yes, remove'), () => remove(card), { look: 'danger' }),
    button(draft.removing ? t('Keep') : card.remove.label, ask, { id, look: draft.removing ? 'normal' : 'quiet.risky', off: draft.busy }));
}
