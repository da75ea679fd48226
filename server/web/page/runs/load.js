// Keeps what the screen of one run shows in step with the journal.

/** @import {Box, BoxContent, Brief, Detail, Evidence, Graph, Output, Result, Turn} from '../lib/types.js' */
/** @import {State} from './run.js' */
import { call, request } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { followRun } from './graph.js';
import { workOf } from './result.js';

/** A button that takes another's place waits this many milliseconds, so that no click lands on it by surprise. */
const settleTime = 500;

/** @param {Graph} graph */
const stateOfRun = (graph) => JSON.stringify([graph.status, graph.actions, graph.patch, graph.patchNote, graph.error]);

/**
 * Shows a run's graph and its result together, so that the two never disagree.
 * @param {State} state
 * @returns {Promise<number>} the milliseconds until the next load
 */
export async function load(state) {
  const turn = ++state.loads;
  /** @type {[Graph, Brief | null]} */
  const [graph, brief] = await Promise.all([request('graph', { run: state.id }), state.brief ?? request('brief', { run: state.id })]);
  const old = state.graph;
  const changed = !old || stateOfRun(graph) !== stateOfRun(old);
  // A result that cannot be read, as of a pruned run, leaves the rest to be shown.
  const evidence = changed || graph.usage.output !== old.usage.output || !state.evidence ? loadEvidence(graph) : Promise.resolve(state.evidence);
  const loaded = await evidence.catch(() => null);
  if (turn === state.loads) {
    if (changed) state.failure = '';
    if (old && String(old.actions) !== String(graph.actions)) settle(state);
    Object.assign(state, { graph, brief, evidence: loaded });
    followRun(graph, old, state.selected);
    await Promise.all([loadBox(state), evidence]);
  }
  return graph.status === 'running' ? 400 : 1500;
}

/** @param {State} state */
function settle(state) {
  state.settling++;
  setTimeout(() => {
    state.settling--;
    redraw();
  }, settleTime);
}

/**
 * @param {Graph} graph
 * @returns {Promise<Evidence | null>}
 */
async function loadEvidence({ runId: run, status, boxes }) {
  if (status === 'running') return null;
  /** @type {Result} */
  const result = await call('tri_job', { action: 'wait', runId: run });
  const { checks, proof, changes } = workOf(result);
  const verifier = boxes.findLast((box) => box.model === proof?.verifier?.modelId && ['verifier', 'reviewer', 'review'].includes(box.kind));
  /** @type {[Output[], Detail | null, string, string]} */
  const [outputs, verification, patch, independent] = await Promise.all([
    checks?.length ? request('outputs', { run }) : [],
    verifier ? request('box', { run, key: verifier.key }) : null,
    changes?.diff || readFile(run, changes?.patchFile), // a batch's result leaves its diff to the file
    readFile(run, proof?.independent?.patchFile),
  ]);
  return { result, outputs, verification, patch, independent };
}

/**
 * A file that is gone, as after pruning, is empty.
 * @param {string} runId
 * @param {string} [file]
 */
async function readFile(runId, file) {
  let text = '';
  for (let offset = file ? 0 : -1; offset >= 0;) {
    /** @type {{text: string, nextOffset: number | null} | null} */
    const page = await call('tri_job', { action: 'read', runId, file, offset }).then((read) => read, () => null);
    if (!page) return '';
    text += page.text;
    offset = page.nextOffset ?? -1;
  }
  return text;
}

/** @param {Box} box */
const stateOfBox = (box) => JSON.stringify([box.key, box.status, box.calls, box.usage]);

/** @param {State} state */
export async function loadBox(state) {
  const box = state.graph?.boxes.find(({ key }) => key === state.selected);
  // A running agent's tools return between its requests.
  if (!box || (box.status !== 'running' && state.content?.version === stateOfBox(box))) return;
  const query = { run: state.id, key: box.key };
  const isCommands = box.kind === 'commands';
  /** @type {[Detail, Output[], Turn[]]} */
  const [detail, outputs, turns] = await Promise.all([request('box', query), isCommands ? request('outputs', query) : [], isCommands ? [] : request('transcript', query)]);
  /** @type {BoxContent} */
  const content = { detail, outputs, turns, version: stateOfBox(box) };
  if (state.selected === box.key) state.content = content;
}
