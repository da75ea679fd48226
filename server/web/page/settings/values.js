// Between a value of the config and what its control holds. Nothing is validated here: what cannot
// be converted is sent as it was typed, and the engine says what is wrong with it.

/** @import {Child} from '../lib/dom.js' */
import { halfWidth, withoutSign } from '../lib/format.js';
import { t } from '../lib/i18n.js';

/**
 * @typedef {string | boolean | string[]} Raw
 * @typedef {Record<string, unknown>} Spec
 * @typedef {object} Field
 * @property {string} path in the entry, as in `gate.maxRounds`
 * @property {string} label
 * @property {'text' | 'secret' | 'number' | 'numbers' | 'select' | 'maybe' | 'switch' | 'checks' | 'prompt' | 'lines' |
 *   'headers' | 'choices' | 'json'} [type]
 * @property {[string, string][]} [options] values with their labels
 * @property {Child} [hint]
 * @property {string} [placeholder]
 * @property {boolean} [advanced]
 * @property {string} [currency] of an amount, which may be typed with its sign
 * @property {boolean} [replaced] leaves the form only when another field takes over its job
 */

/**
 * @param {unknown} value
 * @returns {value is Spec}
 */
const isMapping = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * @param {unknown} entry
 * @param {string} path
 */
export const valueAt = (entry, path) =>
  path.split('.').reduce((value, name) => (isMapping(value) ? value[name] : undefined), entry);

/**
 * @param {Field} field
 * @param {unknown} value
 * @returns {Raw}
 */
export function toRaw({ type }, value) {
  const list = Array.isArray(value) ? value : [];
  switch (type) {
    case 'switch':
      return Boolean(value);
    case 'checks':
      return list;
    case 'lines':
      return list.join('\n');
    case 'numbers':
      return list.join(', ');
    case 'choices':
      return list.map((choice) => `${choice.model}: ${choice.when ?? ''}`).join('\n');
    case 'headers':
      return Object.entries(value ?? {})
        .map(([name, text]) => `${name}: ${text}`)
        .join('\n');
    case 'json':
      return value ? JSON.stringify(value, null, 2) : '';
    default:
      return String(value ?? '');
  }
}

/** @param {string} text */
const linesOf = (text) =>
  text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);

/**
 * @param {string} text
 * @param {RegExp} line matches a name and a value
 */
const pairsOf = (text, line) => linesOf(text).map((whole) => line.exec(whole)?.slice(1) ?? [whole, '']);

/**
 * An item of the file that spans lines, or has outer spaces, stays whole while its text does. It is never split
 * unasked.
 * @param {Field} field
 * @param {string} raw
 * @param {unknown} before
 */
function itemsOf(field, raw, before) {
  const odd = (Array.isArray(before) ? before.map(String) : []).filter((item) => linesOf(item)[0] !== item);
  /** @type {string[]} */
  const items = [];
  for (let rest = `${raw}\n`; rest;) {
    const kept = odd.find((item) => rest.startsWith(`${item}\n`));
    const item = kept ?? rest.slice(0, rest.indexOf('\n'));
    if (kept !== undefined) odd.splice(odd.indexOf(kept), 1);
    if (kept !== undefined || item.trim()) items.push(kept ?? item.trim());
    rest = rest.slice(item.length + 1);
  }
  const broken = odd.map(linesOf).some((lines) => lines.length > 1 && lines.some((line) => items.includes(line)));
  if (broken)
    throw new Error(`${field.label}: ${t('an entry of several lines would be split; change it in the file')}`);
  return items;
}

/**
 * The engine merges headers, so one that the user took out must be sent as null.
 * @param {Field} field
 * @param {string} text
 * @param {unknown} before
 */
function headersOf(field, text, before) {
  const bare = linesOf(text).findIndex((line) => !/.[:：]/.test(line));
  if (bare >= 0)
    throw new Error(`${field.label}: ${t('header {0} needs a colon between its name and its value', bare + 1)}`);
  const pairs = pairsOf(text, /^(.+?)\s*[:：]\s*(.*)$/);
  if (new Set(pairs.map(([name]) => name.toLowerCase())).size < pairs.length)
    throw new Error(`${field.label}: ${t('a name is given twice; keep one')}`);
  return Object.fromEntries([...Object.keys(before ?? {}).map((name) => [name, null]), ...pairs]);
}

/**
 * 1.000 may mean a thousand, so it goes as text, which the engine refuses where a whole number belongs.
 * @param {string} text
 */
function numberOf(text) {
  const plain = halfWidth(text);
  return Number.isFinite(Number(plain)) && !plain.endsWith('.000') ? Number(plain) : plain;
}

/**
 * @param {Field} field
 * @param {Raw} raw
 * @param {unknown} before
 */
function fromRaw(field, raw, before) {
  if (typeof raw !== 'string') return Array.isArray(raw) && raw.length === 0 ? null : raw;
  const text = raw.trim();
  if (text === '') return null;
  switch (field.type) {
    case 'prompt':
      return raw;
    case 'maybe':
      return text === 'true';
    case 'number':
      return numberOf(field.currency ? withoutSign(text, field.currency) : text);
    case 'numbers':
      return halfWidth(text)
        .split(/[\s,、;]+/)
        .filter(Boolean)
        .map(numberOf);
    case 'lines':
      return itemsOf(field, raw, before);
    // A model's id may hold a colon, but none that a space follows.
    case 'choices':
      return pairsOf(text, /^(.+?)(?::\s+|:$|：)(.*)$/).map(([model, when]) => ({ model, when }));
    case 'headers':
      return headersOf(field, text, before);
    case 'json':
      return checkedJSON(field, text);
    default:
      return text;
  }
}

/**
 * JSON goes as text, which replaces the old value whole and keeps each null in it.
 * @param {Field} field
 * @param {string} text
 */
function checkedJSON(field, text) {
  try {
    JSON.parse(text);
    return text;
  } catch (error) {
    throw new Error(`${field.label}: ${t('this is not valid JSON ({0})', String(error))}`);
  }
}

/**
 * Only edited fields are sent, so a save leaves the rest of the user's file as it was written.
 * @param {Field[]} fields
 * @param {Map<string, Raw>} edits
 * @param {Map<string, unknown>} began what each edited field held before
 */
export function specOf(fields, edits, began) {
  /** @type {Spec} */
  const spec = {};
  for (const field of fields) {
    const raw = edits.get(field.path);
    if (raw === undefined) continue;
    const [outer, inner] = field.path.split('.');
    const value = fromRaw(field, raw, began.get(field.path));
    spec[outer] = inner ? { ...Object(spec[outer]), [inner]: value } : value;
  }
  return spec;
}

/**
 * Makes an id from a label as the engine does, and numbers one that is taken.
 * @param {string} label
 * @param {string[]} taken
 */
export function idFrom(label, taken) {
  const base = (label.toLowerCase().match(/[\p{L}\p{Nd}.]+/gu) ?? []).join('-');
  let id = base;
  for (let n = 2; isTaken(id, taken); n++) id = `${base}-${n}`;
  return id;
}

/**
 * @param {string} id
 * @param {string[]} taken
 */
export const isTaken = (id, taken) => taken.some((other) => other.toLowerCase() === id.toLowerCase());
