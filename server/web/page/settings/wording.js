// The engine names a value by its path in the file, and the page by the label of its field.

/** @import {Question} from '../lib/confirm.js' */
/** @import {Phrase} from '../lib/i18n.js' */
/** @import {Clash} from '../lib/types.js' */
/** @import {Field} from './values.js' */
import { h } from '../lib/dom.js';
import { joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { store } from './store.js';

/** @type {Record<string, Phrase>} The fields that a message may name while their own card is out of sight. */
const elsewhere = {
  mainModelId: 'Main model',
  workerModelId: 'Worker model',
  verifierModelId: 'Verifier',
  usdRate: 'Units to the US dollar',
  runBudget: 'For a run ({0})',
  dailyBudget: 'For a day ({0})',
  sessionBudget: 'For a server process ({0})',
  finalReviewReserve: 'Kept for review ({0})',
  inputPrice: 'Input price ({0})',
  outputPrice: 'Output price ({0})',
  cacheReadPrice: 'Cache read price ({0})',
  cacheWritePrice: 'Cache write price ({0})',
  baseUrl: 'Base URL',
  envKey: 'Variable that holds the key',
  toolAllow: 'Only these tools',
  model: 'Model',
  gate: 'On failure, go back to',
  order: 'Order',
};

/** @param {string} name */
const labelOf = (name) => Object.hasOwn(elsewhere, name) && t(elsewhere[name], store.config?.settings.currency ?? '');

/**
 * @param {Field[]} fields
 * @param {string} path within an entry
 */
function fieldAt(fields, path) {
  const wanted = `${path === 'name' ? 'id' : path.replace('[', '.')}.`;
  return fields.find((field) => wanted.startsWith(`${field.path}.`));
}

/**
 * Only a name with a capital inside is surely no plain word. What stands in quotes is the user's own, or a command.
 * @param {string} text
 */
export function withLabels(text) {
  return text.replace(/"[^"]*"|`[^`]*`|(?<![\w./-])(?:settings\.)?([a-z]+[A-Z]\w*)/g, (found, name) => {
    const label = labelOf(name);
    return label ? `“${label}”` : found;
  });
}

/**
 * Finds the field that a failure is about, and words the failure with its label.
 * @param {Field[]} fields
 * @param {string} text
 */
export function blame(fields, text) {
  const [, whole = '', path = ''] = /(?:^|: )((?:settings\.|spec\.|\w+\[\d+\]\.)?([\w.[\]-]+)): /.exec(text) ?? [];
  const named = fieldAt(fields, path);
  if (named) return { field: named, text: withLabels(text.replace(`${whole}: `, () => `${named.label}: `)) };
  return { field: fields.find(({ label }) => text.startsWith(`${label}: `)), text: withLabels(text) };
}

/** @param {string} value */
const shown = (value) => (value === '{…}' ? t('present') : value || t('absent'));

/**
 * @param {Clash[]} clashes
 * @param {Field[]} fields
 * @returns {Question}
 */
export function overwriting(clashes, fields) {
  const lines = clashes.map(({ id, field, file, typed, saved }) => {
    const label = fields.find(({ path }) => path === field)?.label ?? (labelOf(field) || field);
    const was = typed && typed !== saved ? t('You entered: {0}', shown(typed)) : t('In the file: {0}', shown(file));
    return h(
      'p.theirs',
      {},
      h('strong', {}, joined(id, label)),
      ' ',
      joined(was, t('After saving: {0}', shown(saved))),
    );
  });
  return {
    title: t('Overwrite what was changed elsewhere?'),
    text: [h('p', {}, t('The config has changed since you began, and the two changes clash.')), lines],
    yes: t('Overwrite'),
  };
}
