// The search and the filters of the list of runs. The address is their only state.

/** @import {Found} from '../lib/types.js' */
import { address, setQuery } from '../lib/address.js';
import { h } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { button } from '../lib/parts.js';
import { inputOf } from '../settings/fields.js';

const names = ['text', 'tool', 'outcome', 'project', 'from', 'to'];

export const isFiltered = () => names.some((name) => address().query.has(name));

/**
 * @param {string} date as a date field gives it
 * @param {number} later days
 * @returns {string} the moment at which that day begins for the user, or nothing for no date
 */
function startOf(date, later) {
  const start = new Date(`${date}T00:00`);
  start.setDate(start.getDate() + later);
  return start.toJSON() ?? '';
}

/** @returns {Record<string, string>} */
export function searchQuery() {
  const { from = '', to = '', ...rest } = Object.fromEntries(address().query);
  return { ...rest, since: startOf(from, 0), until: startOf(to, 1) };
}

/**
 * @param {Found | null} found
 * @param {() => void} changed
 */
export function filters(found, changed) {
  const { query } = address();
  /** @param {Record<string, string>} changes */
  const set = (changes, replace = false) => {
    setQuery({ ...changes, before: '' }, { replace });
    changed();
  };
  /**
   * @param {string} name
   * @param {string} label
   * @param {string} type of the input, or else
   * @param {string[][]} [options] values with their labels
   */
  const field = (name, label, type, options) => {
    const value = query.get(name) ?? '';
    // Each letter that is typed would otherwise be a step for the Back button.
    const props = {
      id: `filter-${name}`,
      name,
      value,
      oninput: (/** @type {Event} */ event) => set({ [name]: inputOf(event).value }, !options && value !== ''),
    };
    const unlisted = value && !options?.some(([choice]) => choice === value) ? [[value]] : [];
    return h(
      `div.field.${type}`,
      {},
      h('label', { for: props.id }, label),
      options
        ? h(
            'select',
            props,
            [['', t('All')], ...options, ...unlisted].map(([choice, text]) =>
              h('option', { value: choice }, text ?? choice),
            ),
          )
        : h('input', {
            ...props,
            type,
            autocomplete: 'off',
            maxlength: 200,
            placeholder: type === 'search' ? t('Words of the task, or a run’s id') : null,
          }),
    );
  };
  return h(
    'div.filters',
    { role: 'search' },
    field('text', t('Search'), 'search'),
    field(
      'tool',
      t('Tool'),
      'choice',
      (found?.tools ?? []).map((tool) => [tool]),
    ),
    field('outcome', t('Outcome'), 'choice', [
      ['passed', t('Passed')],
      ['failed', t('Failed')],
      ['unproven', t('Unproven')],
      ['running', t('Running')],
      ['stopped', t('Stopped')],
      ['applied', t('Patch applied')],
      ['attention', t('Patch needs attention')],
    ]),
    field(
      'project',
      t('Project'),
      'choice',
      (found?.workspaces ?? []).map((path) => [path, `${path.split(/[\\/]/).at(-1)} (${path})`]),
    ),
    field('from', t('From'), 'date'),
    field('to', t('To'), 'date'),
    button(t('Clear'), () => set(Object.fromEntries(names.map((name) => [name, '']))), {
      look: 'quiet',
      off: !isFiltered(),
    }),
  );
}
