/** @import {BoxContent, Brief, Evidence, Graph, Problem, Run, Screen} from '../lib/types.js' */
import { isOver, messageOf, watch } from '../lib/api.js';
import { bringIntoView, h, redraw } from '../lib/dom.js';
import { cost, moment, tokens } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { facts, heading, loading, notice, part, passage, runLink, status, trouble } from '../lib/parts.js';
import { linkTo } from '../settings/screen.js';
import { store } from '../settings/store.js';
import { actions } from './actions.js';
import { boxPanel } from './detail.js';
import { boxId, graphView } from './graph.js';
import { listAddress } from './list.js';
import { load, loadBox } from './load.js';
import { patchNotice, resultPanels } from './result.js';
import { needsAttention, standing } from './standing.js';

/**
 * @typedef {object} State
 * @property {string} id
 * @property {Graph | null} graph
 * @property {Brief | null} brief
 * @property {Evidence | null} evidence
 * @property {string | null} selected a box's key
 * @property {BoxContent | null} content of that box
 * @property {Promise<number>} loading the newest load
 * @property {string} budget the new cap, as typed
 * @property {boolean} busy whether an action is under way
 * @property {boolean} resumed whether the last action was a resume
 * @property {number} settling is above zero just after the actions have changed
 * @property {string} failure of the last action, until the run moves on
 * @property {string[]} news the warnings of that action, for as long
 * @property {string} problem of the last load
 */

/** @type {Map<string, string | null>} by run, so that Back from a box's own run finds the box open */
const openBoxes = new Map();

/** @returns {State} */
const stateOf = (id = '') => ({
  id,
  graph: null,
  brief: null,
  evidence: null,
  selected: openBoxes.get(id) ?? null,
  content: null,
  loading: Promise.resolve(0),
  budget: '',
  busy: false,
  resumed: false,
  settling: 0,
  failure: '',
  news: [],
  problem: '',
});

let shown = stateOf();

/** @type {Screen} */
export const runScreen = {
  title: () => shown.graph?.title ?? t('Runs'),
  enter(signal, id) {
    const state = (shown = stateOf(id));
    watch(signal, state, () => load(state));
  },
  view: () => [
    h('a.back', { href: listAddress() }, icon('back'), t('Runs')),
    shown.graph ? view(shown, shown.graph) : loading(shown.problem),
  ],
};

/**
 * @param {State} state
 * @param {string} key closes the box if it is the open one
 */
async function select(state, key) {
  Object.assign(state, { selected: key === state.selected ? null : key, content: null });
  openBoxes.set(state.id, state.selected);
  redraw();
  await loadBox(state).catch((error) => (state.problem = messageOf(error)));
  bringIntoView(state.selected === null ? boxId(key) : 'detail');
}

/**
 * A run that a setting has stopped leads to that setting, since a resume alone would only stop it again.
 * @param {Graph} graph
 * @param {Problem} problem
 */
function wayOn({ ownCap }, { kind, message }) {
  if (ownCap) return null;
  if (message.includes('runTimeoutMs')) return linkTo('limits', t('Go to Limits'), 'calls');
  if (kind === 'budget') return linkTo('limits', t('Go to Limits'), 'caps');
  const setting = /\bsandbox\.(\w+)/.exec(message)?.[1];
  if (!setting) return message.includes('triad key set') && linkTo('endpoints', t('Go to Endpoints'));
  // A project's own value wins over the one in Limits.
  const owners = store.config?.projects.filter(({ sandbox = {} }) => setting in sandbox).map(({ path }) => path) ?? [];
  return [
    owners.length > 0 && linkTo('projects', t('Go to Projects'), ...owners),
    linkTo('limits', t('Go to Limits'), 'sandbox'),
  ];
}

/**
 * @param {State} state
 * @param {Graph} graph
 * @param {Problem} problem
 */
function stopNotice({ resumed }, graph, problem) {
  const isCapped = graph.status === 'paused' && problem.kind === 'budget';
  const again = isCapped
    ? t('It was resumed, and paused again. Raise the cap first.')
    : t('It was resumed, and stopped again.');
  return notice(
    graph.status === 'error' ? 'bad' : 'warn',
    h('p', {}, resumed && graph.status !== 'cancelled' && h('strong', {}, again, '\n'), problem.message),
    wayOn(graph, problem),
  );
}

/** @param {Run[]} runs */
const links = (runs) => runs.length > 0 && runs.map((run) => runLink(run.runId, run.title || run.runId));

/**
 * @param {Graph} graph
 * @param {Brief | null} brief
 */
function about(graph, brief) {
  const more = brief && (brief.task.trim() !== graph.title || brief.acceptance);
  return [
    facts([
      [t('Cost'), cost(graph.cost)],
      [t('Tokens'), tokens(graph.usage)],
      [t('Started'), moment(graph.created)],
      [t('Workspace'), graph.workspace],
      [t('Part of'), graph.parentRunId && runLink(graph.parentRunId, brief?.parent || graph.parentRunId)],
      [t('Follows up on'), brief && links(brief.priors)],
      [t('Followed up by'), brief && links(brief.followUps)],
    ]),
    more &&
      h(
        'details',
        { id: 'task' },
        h('summary', {}, t('The whole task')),
        h(
          'div.part',
          {},
          passage('prose', brief.task),
          part(t('Acceptance'), brief.acceptance && passage('prose', brief.acceptance)),
        ),
      ),
  ];
}

/**
 * @param {State} state
 * @param {Graph} graph
 */
function steps(state, graph) {
  const box = graph.boxes.find(({ key }) => key === state.selected);
  if (graph.boxes.length === 0)
    return notice(
      'info',
      graph.status === 'running' ? t('Waiting for the first step…') : t('This run has no steps to show.'),
    );
  return [
    h('h2', {}, t('Steps')),
    graphView(graph, state.selected, (key) => select(state, key)),
    box
      ? boxPanel(box, state.content, () => select(state, box.key))
      : h('p.hint', {}, t('Open a box to see its report, turns and cost.')),
  ];
}

/**
 * @param {State} state
 * @param {Graph} graph
 */
function view(state, graph) {
  const { evidence, brief } = state;
  const lead = h(
    'span.row',
    { id: 'standing', role: 'status' },
    graph.verdict && status(graph.status),
    standing(graph),
    h('code', {}, `${graph.tool} · ${graph.runId}`),
  );
  return [
    heading(
      graph.title || graph.runId,
      lead,
      actions(state, graph, () => load(state)),
    ),
    trouble(state.problem),
    state.failure && !isOver(state.failure) && h('div', { id: 'failure' }, notice('bad', state.failure)),
    state.news.map((text) => notice('warn', text)),
    needsAttention(graph) && patchNotice(graph, evidence?.result),
    graph.error && stopNotice(state, graph, graph.error),
    about(graph, brief),
    evidence && resultPanels(graph, evidence, brief),
    steps(state, graph),
  ];
}
