/** @import {Note} from '../lib/parts.js' */
/** @import {Detail, Graph, Result, Screen} from '../lib/types.js' */
import { call, messageOf, request, watch } from '../lib/api.js';
import { afterRedraw, h, redraw } from '../lib/dom.js';
import { cost, moment, tokens } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { button, facts, heading, loading, notice, notices, status, toneOf } from '../lib/parts.js';
import { inputOf } from '../settings/fields.js';
import { boxPanel, resultPanel } from './detail.js';
import { boxId, graphView } from './graph.js';

/**
 * @typedef {object} State
 * @property {string} id
 * @property {Graph | null} graph
 * @property {Result | null} result
 * @property {string | null} selected a box's key
 * @property {Detail | null} detail of that box
 * @property {{result: string, detail: string}} loaded the state of the graph that each was loaded for
 * @property {string} budget
 * @property {boolean} busy
 * @property {Note[]} notes
 * @property {string} problem
 */

/** @returns {State} */
const stateOf = (id = '') => ({
  id, graph: null, result: null, selected: null, detail: null, loaded: { result: '', detail: '' }, budget: '', busy: false, notes: [], problem: '',
});

let shown = stateOf();

/** @type {Screen} */
export const runScreen = {
  title: () => shown.graph?.title ?? t('Runs'),
  enter(signal, id) {
    const state = (shown = stateOf(id));
    watch(signal, state, () => load(state));
  },
  view: () => [h('a.back', { href: '#/runs' }, icon('back'), t('Runs')), shown.graph ? view(shown, shown.graph) : loading(shown.problem)],
};

/** @param {State} state */
async function load(state) {
  /** @type {Graph} */
  const graph = await request('graph', { run: state.id });
  if (state.graph && graph.boxes.length > state.graph.boxes.length) followNewest();
  state.graph = graph;
  redraw();
  await Promise.all([loadDetail(state), loadResult(state, graph)]);
  return graph.status === 'running' ? 400 : 1500;
}

/** Keeps a growing graph's end in view, unless the user has scrolled away from it. */
function followNewest() {
  const frame = document.getElementById('diagram');
  if (!frame || frame.scrollLeft + frame.clientWidth < frame.scrollWidth - 2) return;
  afterRedraw('diagram', (grown) => (grown.scrollLeft = grown.scrollWidth));
}

/**
 * @param {State} state
 * @param {Graph} graph
 */
async function loadResult(state, graph) {
  const version = JSON.stringify([graph.status, graph.actions, graph.usage]);
  if (version === state.loaded.result) return;
  state.result = graph.status === 'running' ? null : await call('tri_job', { action: 'wait', runId: state.id });
  state.loaded.result = version;
}

/** @param {State} state */
async function loadDetail(state) {
  const box = state.graph?.boxes.find(({ key }) => key === state.selected);
  const version = JSON.stringify(box);
  if (!box || version === state.loaded.detail) return;
  /** @type {Detail} */
  const detail = await request('box', { run: state.id, key: box.key });
  if (state.selected !== box.key) return;
  state.detail = detail;
  state.loaded.detail = version;
}

/**
 * @param {State} state
 * @param {string} key closes the box if it is the open one
 */
async function select(state, key) {
  Object.assign(state, { selected: key === state.selected ? null : key, detail: null });
  state.loaded.detail = '';
  afterRedraw(state.selected === null ? boxId(key) : 'detail', (element) => {
    element.focus({ preventScroll: true });
    element.scrollIntoView({ block: 'nearest' });
  });
  await loadDetail(state).catch((error) => (state.problem = messageOf(error)));
  redraw();
}

/**
 * @param {State} state
 * @param {string} action
 */
async function act(state, action) {
  Object.assign(state, { busy: true, notes: [] });
  redraw();
  const typed = action === 'resume' ? state.budget.trim().normalize('NFKC') : '';
  try {
    /** @type {Result} */
    const result = await call('tri_job', { action, runId: state.id, budget: Number(typed) || typed || undefined });
    await load(state);
    const standing = state.result?.warnings ?? result.warnings;
    state.notes = result.warnings.filter((text) => !standing.includes(text)).map((text) => ({ tone: 'warn', text }));
    if (action === 'apply') state.notes.unshift({ tone: 'good', text: t('The changes are in the workspace.') });
    if (action === 'undo' && state.notes.length === 0) state.notes = [{ tone: 'good', text: t('The files are as they were.') }];
  } catch (error) {
    state.notes = [{ tone: 'bad', text: messageOf(error) }];
  }
  state.busy = false;
  redraw();
}

/**
 * @param {State} state
 * @param {Graph} graph
 */
function actions(state, graph) {
  const passed = toneOf(graph.verdict ?? '') === 'good';
  /** @type {Record<string, string>} */
  const labels = { cancel: t('Cancel run'), resume: t('Resume'), apply: passed ? t('Apply changes') : t('Apply without a pass'), undo: t('Undo changes') };
  const oninput = (/** @type {Event} */ event) => (state.budget = inputOf(event).value);
  const budget = t('New cap ({0})', graph.cost.currency);
  return [
    graph.status === 'paused' && graph.error?.kind === 'budget' && h('input.budget', { type: 'text', value: state.budget, placeholder: budget, 'aria-label': budget, oninput }),
    // One key for each place keeps the focus when Apply turns into Undo.
    graph.actions.map((action, key) => button(labels[action], () => act(state, action),
      { key, off: state.busy, look: action === 'resume' || (action === 'apply' && passed) ? 'primary' : 'normal' })),
  ];
}

/**
 * @param {State} state
 * @param {Graph} graph
 */
function view(state, graph) {
  const box = graph.boxes.find(({ key }) => key === state.selected);
  const standing = h('span.row', { id: 'standing', role: 'status' }, status(graph.status), graph.verdict && status(graph.verdict), h('code', {}, `${graph.tool} · ${graph.runId}`));
  return [
    heading(graph.title || graph.runId, standing, actions(state, graph)),
    state.problem && notice('bad', state.problem),
    graph.error && notice(graph.status === 'error' ? 'bad' : 'warn', graph.error.message),
    notices(state.notes),
    facts([[t('Cost'), cost(graph.cost)], [t('Tokens'), tokens(graph.usage)], [t('Started'), moment(graph.created)], [t('Workspace'), graph.workspace]]),
    graph.boxes.length > 0
      ? graphView(graph, state.selected, (key) => select(state, key))
      : notice('info', graph.status === 'running' ? t('Waiting for the first step…') : t('This run has no steps to show.')),
    box ? boxPanel(box, state.detail, () => select(state, box.key)) : graph.boxes.length > 0 && h('p.hint', {}, t('Open a box to see its report, requests and cost.')),
    state.result && [resultPanel(state.result), state.result.warnings.map((text) => notice('warn', text))],
  ];
}
