/** @import {Child} from '../lib/dom.js' */
/** @import {ChangeSpend, NamedSpend, Screen, Stats} from '../lib/types.js' */
import { request, watch } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { cost, costParts, inputTokens, joined, money, number, tokens } from '../lib/format.js';
import { language, t } from '../lib/i18n.js';
import { empty, heading, loading, notice, panel, table, trouble } from '../lib/parts.js';
import { store } from '../settings/store.js';

const days = 30;

/** @type {{stats: Stats | null, changes: ChangeSpend[], problem: string}} */
const state = { stats: null, changes: [], problem: '' };

/** @type {Screen} */
export const spend = {
  title: () => t('Spend'),
  enter: (signal) =>
    watch(signal, state, async () => {
      /** @type {[Stats, ChangeSpend[]]} */
      const [stats, changes] = await Promise.all([request('stats'), request('changes')]);
      Object.assign(state, { stats, changes });
      return 3000;
    }),
  view() {
    const { stats, problem } = state;
    return [
      heading(t('Spend'), t('The last 30 days, against your caps.')),
      stats ? [trouble(problem), view(stats)] : loading(problem),
    ];
  },
};

/** @param {Stats} stats */
function view(stats) {
  const { currency, unknownCalls } = stats.total.cost;
  const cap = (/** @type {number} */ amount) => (amount > 0 ? money(amount, currency) : t('no cap'));
  const used = (stats.today.cost.amount ?? 0) / stats.dailyBudget;
  return [
    h(
      'div.tiles',
      {},
      tile(
        t('Today'),
        costParts(stats.today.cost),
        t('Daily cap: {0}', cap(stats.dailyBudget)),
        stats.dailyBudget > 0 && meter(used, used >= 0.9 ? 'warn' : 'live'),
      ),
      tile(t('30 days'), costParts(stats.total.cost), tokens(stats.total.usage)),
      tile(t('Runs'), [number(stats.runs)], t('Cap for each: {0}', cap(stats.runBudget))),
      tile(
        t('Cost of a pass'),
        stats.costPerPass === null ? ['—'] : costParts({ ...stats.total.cost, amount: stats.costPerPass }),
        t('Failed runs included'),
      ),
    ),
    unknownCalls > 0 &&
      notice(
        'warn',
        t(
          'Calls of unknown price: {0}. The money caps do not cover them; give their models a price.',
          number(unknownCalls),
        ),
      ),
    stats.days.length === 0
      ? empty('spend', t('Nothing spent yet'), t('Each request is counted here by day and by model.'))
      : [
          panel('days', t('By day'), chart(stats), dayTable(stats.days)),
          panel('accepted', t('Cost of an accepted change'), state.changes.length > 0 && byAuthor(state.changes)),
          panel('models', t('By model'), byModel(stats.models)),
        ],
  ];
}

/**
 * @param {string} name
 * @param {string[]} figure with what qualifies it
 * @param {string} remark
 * @param {Child} [more]
 */
function tile(name, [figure, qualifier], remark, more) {
  return h(
    'div.tile',
    {},
    h('span', {}, name),
    h('p', {}, h('strong', {}, figure), ' ', h('em', {}, qualifier)),
    more,
    h('small', {}, remark),
  );
}

/**
 * @param {number} share from 0 to 1
 * @param {string} tone
 */
const meter = (share, tone) =>
  h(
    `div.meter.${tone}`,
    { 'aria-hidden': true },
    share > 0 && h('div', { style: `width:${Math.min(share, 1) * 100}%` }),
  );

/** @param {NamedSpend[]} all */
const highest = (all) => Math.max(0, ...all.map((one) => one.cost.amount ?? 0));

/**
 * Gives the axis a top whose half is a round number too.
 * @param {number} amount
 */
export function roundUp(amount) {
  const step = 2 * 10 ** Math.floor(Math.log10(amount / 2));
  return Math.ceil(amount / step) * step;
}

/**
 * Counts back from the home's today, which need not be the browser's.
 * @param {string} today
 * @param {number} ago
 */
function dayOf(today, ago) {
  const date = new Date(today);
  date.setUTCDate(date.getUTCDate() - ago);
  return {
    name: date.toISOString().slice(0, today.length),
    label: date.toLocaleDateString(language(), { month: 'short', day: 'numeric', timeZone: 'UTC' }),
  };
}

/** @param {Stats} stats */
function chart({ day: today, days: spent, dailyBudget, total }) {
  const { currency } = total.cost;
  const peak = highest(spent);
  // A cap far above the spend would flatten every bar, so it is then named and not drawn.
  const capDrawn = dailyBudget > 0 && (peak === 0 || dailyBudget <= peak * 5);
  const top = roundUp(Math.max(peak, capDrawn ? dailyBudget : 0) || 1);
  const percent = (/** @type {number} */ amount) => `${(amount / top) * 100}%`;
  const bars = Array.from({ length: days }, (_, i) => {
    const { name, label } = dayOf(today, days - 1 - i);
    const day = spent.find((one) => one.name === name)?.cost;
    return h(
      'div.day',
      { title: joined(label, day && cost(day)) },
      day?.unknownCalls ? h('div.unknown') : null,
      day?.amount ? h('div.bar', { style: `height:${percent(day.amount)}` }) : null,
    );
  });
  return h(
    'div.chart',
    {},
    h(
      'div.axis',
      { 'aria-hidden': true },
      [top, top / 2, 0].map((amount) => h('span', {}, money(amount, currency))),
    ),
    h(
      'div.plot',
      { role: 'img', 'aria-label': t('By day') },
      bars,
      capDrawn && h('div.cap', { style: `bottom:${percent(dailyBudget)}` }),
    ),
    h(
      'div.dates',
      { 'aria-hidden': true },
      [days - 1, days / 2, 0].map((ago) => h('span', {}, dayOf(today, ago).label)),
    ),
    h(
      'div.legend',
      {},
      h('span', {}, h('i.bar'), t('Known cost')),
      total.cost.unknownCalls > 0 && h('span', {}, h('i.unknown'), t('Unknown cost, not to scale')),
      dailyBudget > 0 &&
        h(
          'span',
          {},
          h('i.cap'),
          joined(t('Daily cap: {0}', money(dailyBudget, currency)), !capDrawn && t('above this chart')),
        ),
    ),
  );
}

/** @param {NamedSpend[]} spent */
function dayTable(spent) {
  const rows = spent.map((day) => [
    day.name,
    number(day.calls),
    number(inputTokens(day.usage)),
    number(day.usage.output),
    cost(day.cost),
  ]);
  return h(
    'details',
    {},
    h('summary', {}, t('Show as a table')),
    table(t('By day'), [t('Day'), t('Requests'), t('Input'), t('Output'), t('Cost')], rows),
  );
}

/** @param {NamedSpend[]} models */
function byModel(models) {
  const peak = highest(models) || 1;
  return h(
    'ul.shares',
    {},
    models.map((model) =>
      h(
        'li',
        { key: model.name },
        h('strong', {}, model.name),
        h('span', {}, cost(model.cost)),
        meter((model.cost.amount ?? 0) / peak, model.cost.amount === null ? 'unknown' : 'live'),
        h('small', {}, joined(t('Requests: {0}', number(model.calls)), tokens(model.usage), pricesOf(model.name))),
      ),
    ),
  );
}

/**
 * Says where the prices of a model that is still configured come from.
 * @param {string} name its endpoint and the vendor's name for it
 */
function pricesOf(name) {
  const prices = store.config?.models.find((model) => `${model.endpoint}/${model.model}` === name)?.prices;
  if (prices?.priceDate) return t('prices of {0}', prices.priceDate);
  return prices?.source === 'config' && t('your price');
}

/** @param {ChangeSpend[]} changes */
function byAuthor(changes) {
  const rows = changes.map((one) => [
    one.name,
    t('{0} of {1}', number(one.accepted), number(one.attempts)),
    cost(one.cost),
    one.accepted > 0 ? cost({ ...one.cost, amount: one.costPerAccepted }) : '—',
  ]);
  return [
    table(t('Cost of an accepted change'), [t('Model'), t('Accepted'), t('Cost'), t('For each accepted')], rows),
    h('p.hint', {}, t('Attempts count for the model that made them, with the cost of verifying them.')),
  ];
}
