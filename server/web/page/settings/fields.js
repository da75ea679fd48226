/** @import {Child, Props} from '../lib/dom.js' */
/** @import {Field, Raw} from './values.js' */
import { h } from '../lib/dom.js';
import { t } from '../lib/i18n.js';

const tall = ['prompt', 'lines', 'headers', 'choices', 'json'];

/** @param {Event} event */
export const inputOf = (event) => /** @type {HTMLInputElement} */ (event.target);

/**
 * @param {boolean} checked
 * @param {(checked: boolean) => void} set
 * @param {Props} props
 */
export function toggle(checked, set, props) {
  return h('input.toggle', {
    type: 'checkbox',
    role: 'switch',
    checked,
    onchange: (/** @type {Event} */ e) => set(inputOf(e).checked),
    ...props,
  });
}

/**
 * @param {Field} field
 * @param {string[]} chosen
 * @param {(raw: Raw) => void} set
 */
function checks({ path, options = [] }, chosen, set) {
  return h(
    'div.checks',
    {},
    options.map(([value, label]) => {
      const checked = chosen.includes(value);
      const onchange = () => set(checked ? chosen.filter((other) => other !== value) : [...chosen, value]);
      return h('label', {}, h('input', { type: 'checkbox', name: path, value, checked, onchange }), label);
    }),
  );
}

/**
 * @param {Field} field
 * @param {string} value
 * @param {(raw: Raw) => void} set
 * @param {Props} common
 */
function control({ type = 'text', options, placeholder }, value, set, common) {
  const props = { ...common, value, oninput: (/** @type {Event} */ event) => set(inputOf(event).value) };
  const choices =
    options ??
    (type === 'maybe'
      ? [
          ['', t('Automatic')],
          ['true', t('Yes')],
          ['false', t('No')],
        ]
      : null);
  // A value that is no longer on offer must not pass for the first one that is.
  const unlisted = choices?.some(([choice]) => choice === value) ? [] : [[value, value]];
  if (choices)
    return h(
      'select',
      props,
      [...choices, ...unlisted].map(([choice, label]) => h('option', { value: choice }, label)),
    );
  const typed = { ...props, placeholder, spellcheck: 'false', autocapitalize: 'off', autocomplete: 'off' };
  if (tall.includes(type)) return h('textarea', { ...typed, rows: type === 'prompt' ? 4 : 2 });
  // A number input reports a typing slip as empty, which would silently reset a cap.
  return h('input', { ...typed, type: type === 'secret' ? 'password' : 'text' });
}

/**
 * @param {Field} field
 * @param {{id: string, raw: Raw, set: (raw: Raw) => void, remark: Child, invalid: boolean}} state `id` is its control's
 */
export function fieldView(field, { id, raw, set, remark, invalid }) {
  const common = {
    id,
    name: field.path,
    'aria-describedby': field.hint ? `${id}-hint` : null,
    'aria-invalid': invalid || null,
  };
  const label = h('label', { for: id }, field.label);
  const below = [field.hint && h('p.hint', { id: `${id}-hint` }, field.hint), remark];
  const key = field.path;
  if (Array.isArray(raw))
    return h('fieldset.field.wide', { key }, h('legend', {}, field.label), checks(field, raw, set), below);
  if (typeof raw === 'boolean')
    return h('div.field.wide', { key }, h('div.row', {}, toggle(raw, set, common), label), below);
  return h(
    invalid || tall.includes(field.type ?? '') ? 'div.field.wide' : 'div.field',
    { key },
    label,
    control(field, raw, set, common),
    below,
  );
}
