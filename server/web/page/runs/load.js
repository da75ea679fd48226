// Keeps what the screen of one run shows in step with the journal.

/** @import {Box, BoxContent, Brief, Detail, Evidence, Graph, Output, Result, Turn} from '../lib/types.js' */
/** @import {State} from './run.js' */
import { call, isAnswering, request } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { toneOf } from '../lib/parts.js';
import { followRun } from './graph.js';
import { workOf } from './result.js';

/** A button that takes another's place waits this many milliseconds, so that no click lands on it by surprise. */
const settleTime = 500;

/** @param {Graph} graph */
const stateOfRun = (graph) => JSON.stringify([graph.status, graph.actions, graph.patch, graph.patchNote, graph.error]);

/**
 * Loads take turns, so that an action which waits for one knows that it has landed.
 * @param {State} state
 * @returns {Promise<number>} the milliseconds until the next load
 */
export function load(state) {
  const next = state.loading.then(() => loadNow(state));
  state.loading = next.catch(() => 0); // its caller hears of the failure
  return next;
}

/**
 * Shows a run's graph and its result together, so that the two never disagree.
 * @param {State} state
 */
async function loadNow(state) {
  /** @type {Graph} */
  const graph = await request('graph', { run: state.id });
  const old = state.graph;
  const changed = !old || stateOfRun(graph) !== stateOfRun(old);
  const isStale = changed || graph.usage.output !== old.usage.output || !state.evidence;
  const evidence = isStale ? loadEvidence(graph) : Promise.resolve(state.evidence);
  // A result that cannot be read, as of a pruned run, leaves the rest to be shown.
  const [loaded, brief] = await Promise.all([evidence.catch(() => null), state.brief ?? loadBrief(graph)]);
  if (changed) Object.assign(state, { failure: '', news: [] });
  if (old && String(old.actions) !== String(graph.actions)) settle(state);
  Object.assign(state, { graph, brief, evidence: loaded });
  followRun(graph, old, state.selected);
  await Promise.all([loadBox(state), evidence]);
  return graph.status === 'running' ? 400 : 1500;
}

/** @param {Graph} graph */
async function loadBrief({ runId, parentRunId }) {
  /** @type {[Brief, Brief | null]} */
  const [own, parent] = await Promise.all([
    request('brief', { run: runId }),
    parentRunId ? request('brief', { run: parentRunId }) : null,
  ]);
  return { ...own, parent: parent?.task };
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
  // Rival candidates may have been read after the one that was kept.
  const verifier = boxes.findLast(
    (box) =>
      ['verifier', 'reviewer', 'review'].includes(box.kind) &&
      box.model === proof?.verifier?.modelId &&
      toneOf(box.status) === toneOf(proof?.verifier?.verdict ?? ''),
  );
  /** @type {[Output[], Detail | null, string, string, Evidence['clashes']]} */
  const [outputs, verification, patch, independent, clashes] = await Promise.all([
    checks?.length ? request('outputs', { run }) : [],
    verifier ? request('box', { run, key: verifier.key }) : null,
    changes?.diff || readFile(run, changes?.patchFile), // a batch's result leaves its diff to the file
    readFile(run, proof?.independent?.patchFile),
    loadClashes(run, boxes),
  ]);
  return { result, outputs, verification, patch, independent, clashes };
}

/**
 * @param {string} run
 * @param {Box[]} boxes
 */
async function loadClashes(run, boxes) {
  const reasons = boxes
    .filter((box) => box.kind === 'clash')
    .map(async ({ key, after = [] }) => {
      /** @type {Detail} */
      const { text = '' } = await request('box', { run, key });
      return [after[0], text];
    });
  return Object.fromEntries(await Promise.all(reasons));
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
    const page = await call('tri_job', { action: 'read', runId, file, offset }).catch((error) => {
      if (!isAnswering()) throw error;
      return null;
    });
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
  const [detail, outputs, turns] = await Promise.all([
    request('box', query),
    isCommands ? request('outputs', query) : [],
    isCommands ? [] : request('transcript', query),
  ]);
  /** @type {BoxContent} */
  const content = { detail, outputs, turns, version: stateOfBox(box) };
  if (state.selected === box.key) state.content = content;
}
