/** @import {Found, Run, Screen} from '../lib/types.js' */
import { address, setQuery } from '../lib/address.js';
import { messageOf, request, watch } from '../lib/api.js';
import { afterRedraw, h, redraw } from '../lib/dom.js';
import { cost, moment } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, button, empty, heading, loading, notice, trouble } from '../lib/parts.js';
import { linkTo } from '../settings/screen.js';
import { store } from '../settings/store.js';
import { filters, isFiltered, searchQuery } from './filters.js';
import { standing } from './standing.js';

/**
 * @type {{found: Found | null, problem: string, href: string, newer: Map<string, string>}} `newer` leads back from a
 *   page to the one before.
 */
const state = { found: null, problem: '', href: '#/runs', newer: new Map() };

/** The address of the list as the user left it. */
export const listAddress = () => state.href;

/** @type {Screen} */
export const runList = {
  title: () => t('Runs'),
  enter(signal) {
    if (location.hash !== state.href) state.found = null;
    state.href = location.hash || '#/runs';
    watch(signal, state, load);
  },
  view() {
    const { found, problem } = state;
    return [
      heading(t('Runs'), t('Every run from any host or terminal, as it happens.')),
      found && trouble(problem),
      found?.warnings?.map((text) => notice('warn', text)),
      (isFiltered() || found?.tools?.length !== 0) && filters(found, search),
      found ? [found.runs.length > 0 ? h('ul.runs', {}, found.runs.map(row)) : none(), pager(found)] : loading(problem),
    ];
  },
};

async function load() {
  const asked = location.hash;
  /** @type {Found} */
  const found = await request('runs', searchQuery());
  if (asked === location.hash) state.found = { ...found, tools: found.tools ?? [] };
  return isFiltered() ? 3000 : 1000;
}

let searching = false;

/** Loads what the address now asks for. While the user types, only one search is under way at a time. */
async function search() {
  state.href = location.hash;
  redraw();
  if (searching) return;
  searching = true;
  // The user may have opened a run meanwhile, whose address is no search.
  for (let asked = ''; asked !== state.href && state.href === location.hash;) {
    asked = location.hash;
    state.problem = await load().then(() => '', messageOf);
    redraw();
  }
  searching = false;
}

/** @param {string} before */
async function turnTo(before) {
  setQuery({ before });
  await search();
  scrollTo(0, 0);
  afterRedraw('title');
}

/** @param {Found} found */
function pager({ runs, more }) {
  const before = address().query.get('before') ?? '';
  const older = () => {
    state.newer.set(runs[runs.length - 1].runId, before);
    return turnTo(runs[runs.length - 1].runId);
  };
  return (
    (more || before) &&
    h(
      'div.row.pager',
      {},
      button(
        before && !state.newer.has(before) ? t('Newest') : t('Newer'),
        () => turnTo(state.newer.get(before) ?? ''),
        { off: !before },
      ),
      button(t('Older'), older, { off: !more }),
    )
  );
}

/** @param {Run} run */
function row(run) {
  return h(
    'li',
    { key: run.runId },
    h(
      'a',
      { href: `#/runs/${run.runId}` },
      h('span.state', {}, standing(run)),
      h('strong', { title: run.title }, run.parentRunId && [badge(t('subtask')), ' '], run.title || run.runId),
      h('code', {}, run.tool),
      h('span.cost', {}, cost(run.cost)),
      h('time', { datetime: run.created }, moment(run.created)),
    ),
  );
}

function none() {
  if (state.found?.tools.length) return empty('runs', t('No run matches'), t('Try fewer words, or clear the filters.'));
  if (!store.config?.models.length) {
    return empty(
      'runs',
      t('No runs yet'),
      t('Connect a vendor first. Runs then appear here as they happen.'),
      linkTo('endpoints', t('Go to Endpoints')),
    );
  }
  return empty(
    'runs',
    t('No runs yet'),
    t('Ask your agent host to use tri_run, or start one in a terminal:'),
    h('pre', {}, `triad run "${t('Write a haiku about tests')}"`),
  );
}
