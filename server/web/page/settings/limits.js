/** @import {Model, Settings} from '../lib/types.js' */
/** @import {Card} from './form.js' */
/** @import {Field} from './values.js' */
import { duration, halfWidth, joined, money, number } from '../lib/format.js';
import { chooseLanguage, t } from '../lib/i18n.js';
import { draftOf } from './draft.js';
import { sandboxFields, unconfining } from './sandbox.js';
import { settingsScreen } from './screen.js';

export const limits = settingsScreen(
  {
    name: 'limits',
    title: 'Limits',
    lead: 'Caps on money and tokens, time limits, and what commands may reach. An empty field takes its default.',
  },
  ({ settings, models }) => ({
    cards: [caps(settings), currencyCard(settings, models), calls(settings), sandbox(settings), display(settings)],
  }),
);

draftOf('limits:caps').open = true;

/**
 * @param {Settings} saved
 * @param {string} name
 * @param {{title: string, summary: string}} head
 * @param {Field[]} fields
 * @returns {Card}
 */
function cardOf(saved, name, head, fields) {
  return {
    key: `limits:${name}`,
    ...head,
    saved,
    fields: () => fields,
    save: (settings) => ({ action: 'set-settings', settings }),
  };
}

/** @param {Settings} settings */
function caps(settings) {
  const { currency } = settings;
  const cap = (/** @type {number} */ amount) => (amount > 0 ? money(amount, currency) : t('no cap'));
  const off = t('0 switches it off.');
  return cardOf(
    settings,
    'caps',
    {
      title: t('Caps'),
      summary: joined(t('run: {0}', cap(settings.runBudget)), t('day: {0}', cap(settings.dailyBudget))),
    },
    [
      { path: 'runBudget', type: 'number', currency, label: t('For a run ({0})', currency), hint: off },
      { path: 'dailyBudget', type: 'number', currency, label: t('For a day ({0})', currency), hint: off },
      { path: 'sessionBudget', type: 'number', currency, label: t('For a server process ({0})', currency), hint: off },
      { path: 'runTokens', type: 'number', label: t('Tokens for a run'), hint: off },
      { path: 'dailyTokens', type: 'number', label: t('Tokens for a day'), hint: t('Counts calls of unknown price.') },
      { path: 'dailyCliRuns', type: 'number', label: t('Launches of agent programs for a day'), hint: off },
      {
        path: 'finalReviewReserve',
        type: 'number',
        currency,
        label: t('Kept for review ({0})', currency),
        hint: t('Only reviewers and verifiers may spend it.'),
      },
      {
        path: 'timeZone',
        label: t('Time zone of the day'),
        placeholder: 'Asia/Shanghai',
        hint: t('Where the daily caps start again. Empty keeps the zone that triad first saw.'),
      },
    ],
  );
}

/**
 * @param {Settings} settings
 * @param {Model[]} models
 * @returns {Card}
 */
function currencyCard(settings, models) {
  const { currency, usdRate } = settings;
  const typed = String(draftOf('limits:currency').edits.get('currency') ?? currency);
  const wanted = typed.trim().toUpperCase() || 'USD';
  /** @type {Field[]} */
  const fields = [{ path: 'currency', label: t('Currency'), hint: t('A three-letter code, such as USD or CNY.') }];
  // The way back to the dollar takes the saved rate, so it asks for none.
  if (wanted !== 'USD' || currency === 'USD') {
    const hint = t('Converts the catalogue’s prices.');
    fields.push({ path: 'usdRate', type: 'number', label: t('Units to the US dollar'), hint });
  }
  const summary = joined(currency, usdRate > 0 && t('{0} to the US dollar', usdRate));
  const card = cardOf(settings, 'currency', { title: t('Currency'), summary }, fields);
  const priced = models.some(({ prices }) => prices.input || prices.output);
  return {
    ...card,
    // The old currency's rate says nothing of a new one, so that field starts empty and any number in it counts as
    // given.
    saved: wanted === currency || currency === 'USD' ? settings : { currency },
    save: (spec, _, rescale) => ({ action: 'set-settings', settings: spec, rescale }),
    asks(_, read) {
      const rate = Number(halfWidth(read('usdRate')));
      if (wanted === currency)
        return currency !== 'USD' && usdRate > 0 && rate > 0 && rate !== usdRate && correcting(usdRate, rate);
      const title = t('Change the currency to {0}?', wanted);
      const [from, to] = [currency === 'USD' ? 1 : usdRate, wanted === 'USD' ? 1 : rate];
      if (from > 0 && to > 0) {
        const worth = `${from} ${currency} = ${to} ${wanted}`;
        const text = t('The money caps and your own prices are converted at {0}, and rewritten in the config.', worth);
        return { title, text, yes: t('Convert') };
      }
      // With prices and no rate, the engine refuses and says why.
      return (
        !priced && {
          title,
          text: t('Without a rate nothing is converted. The caps keep their numbers, which then count in {0}.', wanted),
          yes: t('Keep the numbers'),
        }
      );
    },
  };
}

/**
 * @param {number} from
 * @param {number} to
 */
function correcting(from, to) {
  return {
    title: t('Change the rate from {0} to {1}?', from, to),
    yes: t('Convert'),
    other: t('Keep the numbers'),
    text: t(
      'If your caps and prices were converted at the old rate, convert them again. If you typed them yourself, keep their numbers.',
    ),
  };
}

/** @param {Settings} settings */
function calls(settings) {
  const summary = joined(
    t('{0} output tokens', number(settings.maxOutputTokens)),
    t('silence up to {0}', duration(settings.timeoutMs)),
  );
  return cardOf(settings, 'calls', { title: t('Calls'), summary }, [
    { path: 'maxRounds', type: 'number', label: t('Reworks at most') },
    { path: 'maxOutputTokens', type: 'number', label: t('Output cap (tokens)') },
    { path: 'timeoutMs', type: 'number', label: t('Longest silence (ms)') },
    { path: 'runTimeoutMs', type: 'number', label: t('Longest run (ms)') },
    { path: 'waitSeconds', type: 'number', label: t('A tool call waits (s)'), hint: t('Then it answers “running”.') },
    {
      path: 'inlineBytes',
      type: 'number',
      label: t('Largest result (bytes)'),
      hint: t('A longer one is read in pages.'),
    },
  ]);
}

/** @param {Settings} settings */
function sandbox(settings) {
  const summary = joined(settings.sandbox.mode, settings.sandbox.network ? t('with network') : t('no network'));
  const card = cardOf(settings, 'sandbox', { title: t('Sandbox'), summary }, [
    ...sandboxFields(),
    { path: 'fetchHosts', type: 'lines', label: t('Hosts that agents may fetch from'), hint: t('One on each line.') },
  ]);
  return { ...card, asks: unconfining };
}

/**
 * @param {Settings} settings
 * @returns {Card}
 */
function display(settings) {
  /** @type {[string, string][]} */
  const options = [
    ['auto', t('Automatic')],
    ['en', 'English'],
    ['zh', '中文'],
  ];
  const card = cardOf(
    settings,
    'display',
    { title: t('Display'), summary: new Map(options).get(settings.language) ?? '' },
    [
      { path: 'language', label: t('Language'), options, hint: t('For this page, and the headings of results.') },
      { path: 'historyLimit', type: 'number', label: t('Requests shown for an agent') },
    ],
  );
  return { ...card, onSaved: () => chooseLanguage(null) };
}
