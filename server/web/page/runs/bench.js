// What `triad bench` found: a table of the models, and a plot of their cost against the share that they got right.

/** @import {Bench, BenchModel} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { cost, duration, joined, money, number } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, list, notice, panel, part, passage, runLink, table } from '../lib/parts.js';
import { roundUp } from './spend.js';

/** @param {number} share */
const percent = (share) => number(share, { style: 'percent' });

/** @param {number} i */
const marker = (i) => h('span.marker', {}, i + 1);

/** @param {BenchModel[]} models */
function figures(models) {
  const columns = [t('Model'), t('Right'), t('Accepted'), t('Accepted but wrong'), t('Right but not accepted'), t('Cost'), t('For each right one'), t('Time')];
  return table(t('Models'), columns, models.map((one, i) => [
    [marker(i), ' ', one.model], t('{0} of {1}', one.right, one.tried), one.accepted, one.acceptedWrong > 0 ? badge(number(one.acceptedWrong), 'bad') : 0,
    one.rightNotAccepted, cost(one.cost), one.costPerRight === null ? '—' : money(one.costPerRight, one.cost.currency), duration(Math.round(one.seconds * 1000)),
  ]));
}

/**
 * A point carries its model's number in the table, since long names would cover each other.
 * @param {BenchModel[]} models
 */
function plot(models) {
  const points = models.flatMap((one, i) => (one.tried > 0 && one.cost.amount !== null && !one.cost.unknownCalls
    ? [{ ...one, i, each: one.cost.amount / one.tried }] : []));
  const unpriced = models.filter((one, i) => one.tried > 0 && !points.some((point) => point.i === i)).map((one) => one.model);
  const most = roundUp(Math.max(0, ...points.map(({ each }) => each)) || 1);
  const currency = models[0]?.cost.currency;
  const said = points.map(({ model, each, right, tried }) => joined(model, money(each, currency), percent(right / tried)));
  return [
    points.length > 0 && h('div.chart.scatter', {},
      h('div.axis', { 'aria-hidden': true }, [1, 0.5, 0].map((share) => h('span', {}, percent(share)))),
      h('div.plot', { role: 'img', 'aria-label': said.join('; ') }, points.map(({ i, each, right, tried, intervals: { right: [low, high] } }, n) =>
        h('div.point', { style: `left:${(each / most) * 100}%`, title: said[n] },
          h('div.interval', { style: `bottom:${low * 100}%;top:${(1 - high) * 100}%` }),
          h('span.marker', { style: `bottom:${(right / tried) * 100}%` }, i + 1)))),
      h('div.dates', { 'aria-hidden': true }, [0, most / 2, most].map((amount) => h('span', {}, money(amount, currency)))),
      h('div.legend', {}, t('Across: the cost of one task. Up: the share that was right, with a line for its 95% interval.'))),
    unpriced.length > 0 && h('p.hint', {}, t('Not plotted, since the cost is unknown: {0}', unpriced.join(', '))),
  ];
}

/** @param {Bench} bench */
function commits({ tasks, trials = [] }) {
  return list((tasks ?? []).map(({ commit, subject }) => [
    h('code', {}, commit.slice(0, 8)),
    h('div', {}, h('p', {}, subject), trials.filter((trial) => trial.commit === commit).map((trial) => h('p', {},
      trial.right ? badge(t('right'), 'good') : badge(trial.accepted ? t('Accepted but wrong') : t('wrong'), 'bad'), ' ', runLink(trial.runId, trial.model)))),
  ]));
}

/** @param {Bench} bench */
export function benchPanels(bench) {
  const { choice, notes = [] } = bench;
  const models = bench.models ?? [];
  return [
    panel('bench', t('Models'), models.length > 0 && [figures(models), part(t('Cost against the share right'), plot(models))],
      choice && part(t('The cheapest model that this sample cannot tell from the best: {0}', choice.model), passage('output', choice.config)),
      notes.map((text) => notice('info', text))),
    panel('tasks', t('Tasks'), commits(bench),
      part(t('Skipped commits'), list((bench.skipped ?? []).map(({ commit, reason }) => [h('code', {}, commit.slice(0, 8)), h('div', {}, reason)])))),
  ];
}
