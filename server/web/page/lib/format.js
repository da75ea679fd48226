/** @import {Cost, Prices, Usage} from './types.js' */
import { language, t } from './i18n.js';

/** @type {Map<string, Intl.NumberFormat>} Making a format takes far longer than using one. */
const formats = new Map();

/**
 * @param {number} value
 * @param {Intl.NumberFormatOptions} options
 */
export function number(value, options = {}) {
  const name = language() + JSON.stringify(options);
  const format = formats.get(name) ?? new Intl.NumberFormat(language(), options);
  formats.set(name, format);
  return format.format(value);
}

/**
 * A small amount keeps three digits, so that it never reads as zero.
 * @param {number | null} amount
 * @param {string} currency
 */
export function money(amount, currency) {
  if (amount === null) return t('unknown');
  const digits = amount > 0 && amount < 1 ? Math.min(2 - Math.floor(Math.log10(amount)), 20) : 2;
  return number(amount, {
    style: 'currency',
    currency,
    // Amounts in two currencies may stand side by side, so a bare $ is the US dollar's alone.
    currencyDisplay: currency === 'USD' ? 'narrowSymbol' : 'symbol',
    minimumFractionDigits: 2,
    maximumFractionDigits: digits,
  });
}

/**
 * Narrows what a Chinese keyboard types. A whole NFKC would also turn 10⁶ into 106.
 * @param {string} text
 */
export const halfWidth = (text) => text.replace(/[\uff01-\uffe6]/g, (wide) => wide.normalize('NFKC'));

/**
 * Takes the currency's own sign or code off a typed amount. That of another currency stays, and makes it no number.
 * @param {string} typed
 * @param {string} currency
 */
export function withoutSign(typed, currency) {
  /** @type {(currencyDisplay: 'symbol' | 'narrowSymbol', locale: string) => string} */
  const sign = (currencyDisplay, locale) =>
    (0)
      .toLocaleString(locale, { style: 'currency', currency, currencyDisplay })
      .replace(/[\d.,\s]/g, '')
      .normalize('NFKC')
      .toUpperCase();
  const signs = [currency, sign('symbol', 'zh'), sign('symbol', 'en'), sign('narrowSymbol', 'en')];
  if (currency === 'CNY') signs.push('元');
  const text = halfWidth(typed).toUpperCase().trim();
  const [used = ''] = signs
    .filter((one) => text.startsWith(one) || text.endsWith(one))
    .sort((a, b) => b.length - a.length);
  return text.replace(used, '').trim() || typed;
}

/**
 * What is known of a cost and, if that is not all of it, a remark that says so.
 * @param {Cost} cost
 */
export function costParts({ amount, currency, unknownCalls, estimatedCalls }) {
  if (amount === null) return [t('unknown')];
  const known = (estimatedCalls ? '≈ ' : '') + money(amount, currency);
  return unknownCalls > 0 ? [known, t('+ unknown')] : [known];
}

/** @param {Cost} whole */
export const cost = (whole) => costParts(whole).join(' ');

/**
 * @param {Prices} prices
 * @param {string} currency
 */
export function price({ known, input, output }, currency) {
  return known ? t('{0} in, {1} out', money(input, currency), money(output, currency)) : t('price unknown');
}

/** @param {Usage} usage */
export const inputTokens = (usage) => usage.input + usage.cacheRead + usage.cacheWrite;

/** @param {Usage} usage */
export const tokens = (usage) => t('{0} in, {1} out', number(inputTokens(usage)), number(usage.output));

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return t('{0} ms', ms);
  if (ms < 60_000) return t('{0} s', (ms / 1000).toFixed(1));
  return t('{0} min {1} s', Math.floor(ms / 60_000), Math.floor(ms / 1000) % 60);
}

/** @type {Record<string, Intl.DateTimeFormat>} */
const clocks = {};

/** @param {string} time */
export function moment(time) {
  clocks[language()] ??= new Intl.DateTimeFormat(language(), {
    month: 'short',
    day: 'numeric',
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
  return clocks[language()].format(new Date(time));
}

/** @param {(string | false | undefined)[]} parts */
export const joined = (...parts) => parts.filter(Boolean).join(' · ');
