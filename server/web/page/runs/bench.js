// What `triad bench` found: a table of the models, and a plot of their cost against the share that they got right.

/** @import {Bench, BenchModel, Trial} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { cost, duration, joined, money, number } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, facts, list, notice, panel, part, passage, runLink, table } from '../lib/parts.js';
import { roundUp } from './spend.js';

/** @param {number} share */
const percent = (share) => number(share, { style: 'percent' });

/** @param {number} i */
const marker = (i) => h('span.marker', {}, i + 1);

/** @param {BenchModel} model */
function costPerRight({ costPerRight: amount, cost: { currency }, intervals }) {
  const range = intervals.costPerRight?.map((bound) => money(bound, currency)).join(' – ');
  return amount === null
    ? '—'
    : [money(amount, currency), range && h('div', { title: t('95% interval') }, h('small', {}, range))];
}

/** @param {BenchModel[]} models */
function figures(models) {
  const columns = [
    t('Model'),
    t('Right'),
    t('Accepted'),
    t('Accepted but wrong'),
    t('Right but not accepted'),
    t('Cost'),
    t('For each right one'),
    t('Time'),
  ];
  return table(
    t('Models'),
    columns,
    models.map((one, i) => [
      [marker(i), ' ', one.model],
      t('{0} of {1}', one.right, one.tried),
      one.accepted,
      one.acceptedWrong > 0 ? badge(number(one.acceptedWrong), 'bad') : 0,
      one.rightNotAccepted,
      cost(one.cost),
      costPerRight(one),
      duration(Math.round(one.seconds * 1000)),
    ]),
  );
}

/** @typedef {{x: number, y: number, numbers: number[]}} Mark its place, in shares of the plot's width and height */

/**
 * Markers that would cover each other become one, with all of their numbers.
 * @param {Mark[]} marks
 */
function gathered(marks) {
  /** @type {Mark[]} */
  const apart = [];
  for (const mark of marks) {
    const near = apart.find(({ x, y }) => Math.abs(x - mark.x) < 0.04 && Math.abs(y - mark.y) < 0.04);
    if (near) near.numbers.push(...mark.numbers);
    else apart.push(mark);
  }
  return apart;
}

/**
 * A point carries its model's number in the table, since long names would cover each other.
 * @param {BenchModel[]} models
 */
function plot(models) {
  const points = models.flatMap((one, i) =>
    one.tried > 0 && one.cost.amount !== null && !one.cost.unknownCalls
      ? [{ ...one, i, each: one.cost.amount / one.tried }]
      : [],
  );
  const unpriced = models
    .filter((one, i) => one.tried > 0 && !points.some((point) => point.i === i))
    .map((one) => one.model);
  const most = roundUp(Math.max(0, ...points.map(({ each }) => each)) || 1);
  const currency = models[0]?.cost.currency;
  const said = points.map(({ model, each, right, tried }) =>
    joined(model, money(each, currency), percent(right / tried)),
  );
  const marks = gathered(
    points.map(({ i, each, right, tried }) => ({ x: each / most, y: right / tried, numbers: [i + 1] })),
  );
  return [
    points.length > 0 &&
      h(
        'div.chart.scatter',
        {},
        h(
          'div.axis',
          { 'aria-hidden': true },
          [1, 0.5, 0].map((share) => h('span', {}, percent(share))),
        ),
        h(
          'div.plot',
          { role: 'img', 'aria-label': said.join('; ') },
          points.map(
            ({
              each,
              intervals: {
                right: [low, high],
              },
            }) =>
              h('div.interval', {
                style: `left:${(each / most) * 100}%;bottom:${low * 100}%;top:${(1 - high) * 100}%`,
              }),
          ),
          marks.map(({ x, y, numbers }) =>
            h(
              'span.marker',
              {
                style: `left:${x * 100}%;bottom:${y * 100}%`,
                title: numbers.map((n) => models[n - 1].model).join(', '),
              },
              numbers.join(', '),
            ),
          ),
        ),
        h(
          'div.dates',
          { 'aria-hidden': true },
          [0, most / 2, most].map((amount) => h('span', {}, money(amount, currency))),
        ),
        h(
          'div.legend',
          {},
          t('Across: the cost of one task. Up: the share that was right, with a line for its 95% interval.'),
        ),
      ),
    unpriced.length > 0 && h('p.hint', {}, t('Not plotted, since the cost is unknown: {0}', unpriced.join(', '))),
  ];
}

/** @param {Trial} trial */
function trialView({ right, accepted, runId, model, wrong }) {
  const ifRight = accepted ? badge(t('right'), 'good') : badge(t('Right but not accepted'), 'warn');
  const ifWrong = badge(accepted ? t('Accepted but wrong') : t('wrong'), 'bad');
  return h(
    'p.trial',
    {},
    runLink(runId, model),
    ' ',
    right ? ifRight : ifWrong,
    ' ',
    wrong && h('small', {}, t('Fails: {0}', wrong.join(', '))),
  );
}

/** @param {Bench} bench */
function commits({ tasks, trials = [] }) {
  return list(
    (tasks ?? []).map(({ commit, subject }) => [
      h('code', {}, commit.slice(0, 8)),
      h(
        'div',
        {},
        h('p', {}, h('strong', {}, subject)),
        trials.filter((trial) => trial.commit === commit).map(trialView),
      ),
    ]),
  );
}

/** @param {Bench} bench */
export function benchPanels(bench) {
  const { choice, planned, commands = [], notes = [] } = bench;
  const models = bench.models ?? [];
  return [
    planned &&
      notice(
        'info',
        t('This dry run found the tasks, and called no model. A bench would try: {0}', planned.models.join(', ')),
      ),
    panel(
      'bench',
      t('Models'),
      models.length > 0 && [figures(models), part(t('Cost against the share right'), plot(models))],
      choice &&
        part(
          t('The cheapest model that this sample cannot tell from the best: {0}', choice.model),
          passage('output', choice.config),
        ),
      notes.length > 0 && notice('info', notes.join('\n')),
    ),
    panel(
      'tasks',
      t('Tasks'),
      commands?.length > 0 && facts([[t('Commands'), h('code', {}, commands.join('; '))]]),
      commits(bench),
      part(
        t('Skipped commits'),
        list(
          (bench.skipped ?? []).map(({ commit, reason }) => [h('code', {}, commit.slice(0, 8)), h('div', {}, reason)]),
        ),
      ),
    ),
  ];
}
