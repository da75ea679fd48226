/** @import {Run, Screen} from '../lib/types.js' */
import { messageOf, request, watch } from '../lib/api.js';
import { h, redraw } from '../lib/dom.js';
import { cost, moment } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { button, empty, heading, loading, notice, status } from '../lib/parts.js';
import { linkTo } from '../settings/screen.js';
import { store } from '../settings/store.js';

/** @typedef {{runs: Run[], more: boolean}} Page */

/** @type {{page: Page | null, problem: string, befores: string[]}} `befores` leads from the newest page to this one. */
const state = { page: null, problem: '', befores: [] };

/** @type {Screen} */
export const runList = {
  title: () => t('Runs'),
  enter: (signal) => watch(signal, state, load),
  view() {
    const { page, problem } = state;
    return [
      heading(t('Runs'), t('Every run from any host or terminal, as it happens.')),
      !page ? loading(problem) : [problem && notice('bad', problem), page.runs.length > 0 ? h('ul.runs', {}, page.runs.map(row)) : none(), pager(page)],
    ];
  },
};

async function load() {
  const before = state.befores.at(-1);
  /** @type {Page} */
  const page = await request('runs', { before: before ?? '' });
  if (before === state.befores.at(-1)) state.page = page;
  return 1000;
}

/** @param {string[]} befores */
async function turnTo(befores) {
  state.befores = befores;
  await load().catch((error) => (state.problem = messageOf(error)));
  scrollTo(0, 0);
  redraw();
}

/** @param {Page} page */
function pager({ runs, more }) {
  const { befores } = state;
  return (more || befores.length > 0) && h('div.row.pager', {},
    button(t('Newer'), () => turnTo(befores.slice(0, -1)), { off: befores.length === 0 }),
    button(t('Older'), () => turnTo([...befores, runs[runs.length - 1].runId]), { off: !more }));
}

/** @param {Run} run */
function row(run) {
  return h('li', { key: run.runId }, h('a', { href: `#/runs/${run.runId}` },
    h('span.state', {}, status(run.verdict || run.status)),
    h('strong', {}, run.title || run.runId),
    h('code', {}, run.tool),
    h('span.cost', {}, cost(run.cost)),
    h('time', { datetime: run.created }, moment(run.created))));
}

function none() {
  if (!store.config?.models.length) {
    return empty('runs', t('No runs yet'), t('Connect a vendor first. Runs then appear here as they happen.'), linkTo('endpoints', t('Go to Endpoints')));
  }
  return empty('runs', t('No runs yet'), t('Ask your agent host to use tri_run, or start one in a terminal:'), h('pre', {}, `triad run "${t('Write a haiku about tests')}"`));
}
