/** @import {Child} from '../lib/dom.js' */
/** @import {NamedSpend, Screen, Stats} from '../lib/types.js' */
import { request, watch } from '../lib/api.js';
import { h } from '../lib/dom.js';
import { cost, costParts, inputTokens, joined, money, number, tokens } from '../lib/format.js';
import { language, t } from '../lib/i18n.js';
import { empty, heading, loading, notice, table } from '../lib/parts.js';

const days = 30;

/** @type {{stats: Stats | null, problem: string}} */
const state = { stats: null, problem: '' };

/** @type {Screen} */
export const spend = {
  title: () => t('Spend'),
  enter: (signal) => watch(signal, state, async () => {
    state.stats = await request('stats');
    return 3000;
  }),
  view() {
    const { stats, problem } = state;
    return [heading(t('Spend'), t('The last 30 days, against your caps.')), stats ? [problem && notice('bad', problem), view(stats)] : loading(problem)];
  },
};

/** @param {Stats} stats */
function view(stats) {
  const { currency, unknownCalls } = stats.total.cost;
  const cap = (/** @type {number} */ amount) => (amount > 0 ? money(amount, currency) : t('no cap'));
  const used = (stats.today.cost.amount ?? 0) / stats.dailyBudget;
  return [
    h('div.tiles', {},
      tile(t('Today'), costParts(stats.today.cost), t('Daily cap: {0}', cap(stats.dailyBudget)), stats.dailyBudget > 0 && meter(used, used >= 0.9 ? 'warn' : 'live')),
      tile(t('30 days'), costParts(stats.total.cost), tokens(stats.total.usage)),
      tile(t('Runs'), [number(stats.runs)], t('Cap for each: {0}', cap(stats.runBudget))),
      tile(t('Cost of a pass'), stats.costPerPass === null ? ['—'] : costParts({ ...stats.total.cost, amount: stats.costPerPass }), t('Failed runs included'))),
    unknownCalls > 0 && notice('warn', t('Calls of unknown price: {0}. The money caps do not cover them; give their models a price.', number(unknownCalls))),
    stats.days.length === 0
      ? empty('spend', t('Nothing spent yet'), t('Each request is counted here by day and by model.'))
      : [panel(t('By day'), chart(stats), dayTable(stats.days)), panel(t('By model'), byModel(stats.models))],
  ];
}

/**
 * @param {string} title
 * @param {Child[]} content
 */
const panel = (title, ...content) => h('section.panel', {}, h('header', {}, h('h2', {}, title)), content);

/**
 * @param {string} name
 * @param {string[]} figure with what qualifies it
 * @param {string} remark
 * @param {Child} [more]
 */
function tile(name, [figure, qualifier], remark, more) {
  return h('div.tile', {}, h('span', {}, name), h('p', {}, h('strong', {}, figure), ' ', h('em', {}, qualifier)), more, h('small', {}, remark));
}

/**
 * @param {number} share from 0 to 1
 * @param {string} tone
 */
const meter = (share, tone) => h(`div.meter.${tone}`, { 'aria-hidden': true }, share > 0 && h('div', { style: `width:${Math.min(share, 1) * 100}%` }));

/** @param {NamedSpend[]} all */
const highest = (all) => Math.max(0, ...all.map((one) => one.cost.amount ?? 0));

/**
 * Gives the axis a top whose half is a round number too.
 * @param {number} amount
 */
function roundUp(amount) {
  const step = 2 * 10 ** Math.floor(Math.log10(amount / 2));
  return Math.ceil(amount / step) * step;
}

/** @param {number} ago */
function dayOf(ago) {
  const date = new Date();
  date.setDate(date.getDate() - ago);
  const name = [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => String(part).padStart(2, '0')).join('-');
  return { name, label: date.toLocaleDateString(language(), { month: 'short', day: 'numeric' }) };
}

/** @param {Stats} stats */
function chart({ days: spent, dailyBudget, total }) {
  const { currency } = total.cost;
  const peak = highest(spent);
  // A cap far above the spend would flatten every bar, so it is then named and not drawn.
  const capDrawn = dailyBudget > 0 && (peak === 0 || dailyBudget <= peak * 5);
  const top = roundUp(Math.max(peak, capDrawn ? dailyBudget : 0) || 1);
  const percent = (/** @type {number} */ amount) => `${(amount / top) * 100}%`;
  const bars = Array.from({ length: days }, (_, i) => {
    const { name, label } = dayOf(days - 1 - i);
    const day = spent.find((one) => one.name === name)?.cost;
    return h('div.day', { title: joined(label, day && cost(day)) },
      day?.unknownCalls ? h('div.unknown') : null, day?.amount ? h('div.bar', { style: `height:${percent(day.amount)}` }) : null);
  });
  return h('div.chart', {},
    h('div.axis', { 'aria-hidden': true }, [top, top / 2, 0].map((amount) => h('span', {}, money(amount, currency)))),
    h('div.plot', { role: 'img', 'aria-label': t('By day') }, bars, capDrawn && h('div.cap', { style: `bottom:${percent(dailyBudget)}` })),
    h('div.dates', { 'aria-hidden': true }, [days - 1, days / 2, 0].map((ago) => h('span', {}, dayOf(ago).label))),
    h('div.legend', {},
      h('span', {}, h('i.bar'), t('Known cost')),
      total.cost.unknownCalls > 0 && h('span', {}, h('i.unknown'), t('Unknown cost, not to scale')),
      dailyBudget > 0 && h('span', {}, h('i.cap'), joined(t('Daily cap: {0}', money(dailyBudget, currency)), !capDrawn && t('above this chart')))));
}

/** @param {NamedSpend[]} spent */
function dayTable(spent) {
  const rows = spent.map((day) => [day.name, number(day.calls), number(inputTokens(day.usage)), number(day.usage.output), cost(day.cost)]);
  return h('details', {}, h('summary', {}, t('Show as a table')), table(t('By day'), [t('Day'), t('Requests'), t('Input'), t('Output'), t('Cost')], rows));
}

/** @param {NamedSpend[]} models */
function byModel(models) {
  const peak = highest(models) || 1;
  return h('ul.shares', {}, models.map((model) => h('li', { key: model.name },
    h('strong', {}, model.name), h('span', {}, cost(model.cost)),
    meter((model.cost.amount ?? 0) / peak, model.cost.amount === null ? 'unknown' : 'live'),
    h('small', {}, joined(t('Requests: {0}', number(model.calls)), tokens(model.usage))))));
}
