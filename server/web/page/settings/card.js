/** @import {Card} from './form.js' */
/** @import {Field, Raw} from './values.js' */
import { agrees } from '../lib/confirm.js';
import { afterRedraw, h, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { badge, button, notice, notices } from '../lib/parts.js';
import { draftOf, elementId, forget, notesOn, setEdit } from './draft.js';
import { fieldView } from './fields.js';
import { asText, discarding, formOf, remove, save } from './form.js';
import { toRaw, valueAt } from './values.js';
import { blame } from './wording.js';

/** @param {Card} card */
export function cardView(card) {
  const draft = draftOf(card.key);
  const fold = () => {
    draft.open = !draft.open;
    redraw();
  };
  const head = card.fresh
    ? h('span.fold', {}, icon('add'), h('strong', {}, card.title))
    : h(
        'button.fold',
        { id: elementId(card.key, 'head'), type: 'button', 'aria-expanded': draft.open, onclick: fold },
        icon('fold'),
        h('strong', {}, card.title),
        h('span.summary', {}, card.summary),
      );
  return h(
    card.fresh ? 'section.card.fresh' : 'section.card',
    { id: elementId(card.key, 'card'), 'data-card': card.key, 'aria-busy': draft.busy },
    h(
      'header',
      {},
      h('h2', {}, head),
      h('div.row', {}, !card.fresh && draft.edits.size > 0 && badge(t('Unsaved'), 'live'), card.badges, card.tools),
    ),
    draft.open && formView(card),
  );
}

/** @param {Card} card */
function formView(card) {
  const { draft, fields, saved } = formOf(card);
  const told = notesOn(draft).map((note) => ({ ...note, ...blame(note.tone === 'bad' ? fields : [], note.text) }));
  const wrong = told.find((note) => note.field)?.field;
  const notes = h(
    'div.notes',
    { id: elementId(card.key, 'notes'), 'aria-live': 'polite' },
    notices(told),
    draft.test &&
      notice(
        'info',
        h('p', {}, t('Testing…')),
        button(t('Stop the test'), () => draft.test?.abort()),
      ),
  );
  /** @param {Field} field */
  const view = (field) => {
    const before = toRaw(field, valueAt(saved, field.path));
    const moved =
      !card.fresh &&
      draft.edits.has(field.path) &&
      String(before) !== String(toRaw(field, draft.began.get(field.path)));
    const remark = [moved && h('p.hint.theirs', {}, t('In the file: {0}', asText(before))), field === wrong && notes];
    const set = (/** @type {Raw} */ raw) => setEdit(draft, field, raw, saved);
    return fieldView(field, {
      id: elementId(card.key, field.path),
      raw: draft.edits.get(field.path) ?? before,
      set,
      remark,
      invalid: field === wrong,
    });
  };
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (card.fresh || draft.edits.size > 0) save(card);
  };
  const advanced = fields.filter((field) => field.advanced);
  return h(
    'form',
    { onsubmit, 'aria-label': card.title },
    card.intro,
    h('div.fields', {}, fields.filter((field) => !field.advanced).map(view)),
    advanced.length > 0 &&
      h('details', {}, h('summary', {}, t('More options')), h('div.fields', {}, advanced.map(view))),
    !wrong && notes,
    h(
      'footer',
      {},
      buttons(card),
      card.remove && button(card.remove.label, () => remove(card), { look: 'quiet.risky', off: draft.busy }),
    ),
  );
}

/** @param {Card} card */
function buttons(card) {
  const draft = draftOf(card.key);
  const dirty = Boolean(card.fresh) || draft.edits.size > 0;
  const discard = async () => {
    if (draft.edits.size > 0 && !(await agrees(discarding(card.title)))) return;
    forget(card.key);
    draftOf(card.key).open = !card.fresh;
    afterRedraw(card.fresh ? 'add' : elementId(card.key, 'head'));
  };
  return h(
    'div.row',
    {},
    h('button.button.primary', { type: 'submit', 'aria-disabled': draft.busy || !dirty }, t('Save')),
    card.actions,
    dirty && button(t('Discard'), discard, { look: 'quiet' }),
  );
}
