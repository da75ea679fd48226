// What a whole run came to: its outcome, then the evidence.
// All of it may be a model's words, and is shown as plain text.

/** @import {Answer, Attempt, Bench, Brief, Evidence, Graph, Report, Result, Work} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { cost, joined, number, tokens } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { badge, facts, list, notice, panel, part, passage, status } from '../lib/parts.js';
import { batchPanel } from './batch.js';
import { benchPanels } from './bench.js';
import { checkList } from './commands.js';
import { diffView } from './diff.js';
import { issueList, issueRemarks } from './findings.js';
import { filesOfExcerpts, filesOfPatch } from './patch.js';
import { doubtRemarks, independentView, proofView } from './proof.js';
import { needsAttention, patchState } from './standing.js';

/**
 * An orchestration has its work one level down.
 * @param {Result} result
 * @returns {Work}
 */
export const workOf = (result) => result.result ?? result;

/** @param {Result} result */
const isAccepted = (result) => Boolean(result.result ? result.result.canAccept : result.accepted);

/**
 * @param {Graph} graph
 * @param {Result} [result] offers the follow-up that settles a conflict
 */
export function patchNotice(graph, result) {
  const { tone, text } = patchState(graph.patch);
  const redo = graph.patch === 'conflict' && result?.next?.tool === 'team_delegate' && result.next.arguments.task;
  return h(
    'div',
    { id: 'patch' },
    notice(
      tone,
      h(
        'p',
        {},
        h('strong', {}, text),
        graph.patchNote && `\n${graph.patchNote}`,
        redo && `\n${t('To have the worker redo it, run this in the workspace:')}`,
      ),
      redo && passage('output', `triad delegate --prior ${graph.runId} ${JSON.stringify(redo)}`),
    ),
  );
}

/**
 * An attempt that was not judged has not failed: the run stopped first, or its check came to no verdict.
 * @param {Graph} graph
 * @param {Result} result
 */
function attemptList(graph, { attempts = [], accepted }) {
  /** @type {(attempt: Attempt, i: number) => string} */
  const ending = ({ stopReason, feedback }, i) => {
    const last = i === attempts.length - 1;
    if (last && graph.status !== 'done') return graph.status;
    if (stopReason !== 'completed' || !feedback) return stopReason;
    return last && accepted === null ? 'unproven' : 'failed';
  };
  return (
    attempts.some((attempt) => attempt.feedback || attempt.stopReason !== 'completed') &&
    list(
      attempts.map(({ modelId, feedback, cost: spent }, i) => [
        status(ending(attempts[i], i)),
        h(
          'div',
          {},
          h('p', {}, joined(t('Attempt {0}', i + 1), modelId, cost(spent))),
          feedback &&
            h(
              'details',
              { open: i === attempts.length - 1 },
              h('summary', {}, t('What was wrong')),
              passage('output', feedback),
            ),
        ),
      ]),
    )
  );
}

/** @param {Work} work */
function stageList({ phases = {}, handoff = {} }) {
  /** @type {Record<string, string>} */
  const keys = { implement: 'impl' };
  const order = ['vision', 'explore', 'research', 'implement', 'test', 'review', 'scribe'];
  return list(
    Object.entries(phases ?? {})
      .sort(([a], [b]) => order.indexOf(a) - order.indexOf(b))
      .flatMap(([stage, items]) =>
        [items].flat().map((item, i) => {
          /** @type {Report | undefined} */
          const report = [handoff[keys[stage] ?? stage]].flat()[i];
          const bullets = (/** @type {string} */ title, /** @type {string[] | undefined} */ texts) =>
            texts &&
            part(
              title,
              h(
                'ul',
                {},
                texts.map((text) => h('li', {}, text)),
              ),
            );
          return [
            status(item.status),
            h(
              'div.part',
              {},
              h('p', {}, h('strong', {}, word(stage)), ' ', report?.summary || item.summary),
              bullets(t('Blocking'), report?.blocking),
              bullets(t('Open questions'), report?.unresolved),
              bullets(t('Files that it needs'), report?.neededFiles),
            ),
          ];
        }),
      ),
  );
}

/** @param {Answer[]} answers */
function answerColumns(answers) {
  return h(
    'div.answers',
    {},
    answers.map((answer) =>
      h(
        'section.part',
        {},
        h('h3', {}, answer.model),
        answer.error && notice('bad', answer.error),
        answer.text && passage('prose', answer.text),
        h('small', {}, joined(tokens(answer.usage), cost(answer.cost))),
      ),
    ),
  );
}

/**
 * @param {Graph} graph
 * @param {Evidence} evidence
 */
function outcome(graph, { result, verification }) {
  const work = workOf(result);
  const { proof, changes } = work;
  const changed = Boolean(changes?.diff || changes?.patchFile);
  // A run that stopped before any change has its notice, and nothing to prove.
  const hasProof = changed || proof?.level !== 'none' || (graph.status === 'done' && proof.reason);
  return [
    changed && !needsAttention(graph) && patchNotice(graph),
    proof && hasProof && proofView(proof, { accepted: isAccepted(result), tasks: result.tasks, graph }, verification),
    !proof &&
      changed &&
      notice(
        'info',
        t('This run has no record of its proof. Its verdict rests on exit codes or on a model’s reading.'),
      ),
    work.errors?.map((text) => notice('bad', text)),
    work.warnings !== result.warnings &&
      work.warnings?.filter((text) => !result.warnings.includes(text)).map((text) => notice('warn', text)),
    typeof result.score === 'number' && facts([[t('Score'), t('{0} of 10', number(result.score))]]),
    part(t('Summary'), result.summary && passage('prose', result.summary)),
    part(t('Issues'), issueList(result.issues)),
    part(t('Findings of the earlier review'), issueList(result.prior)),
    part(
      t('Skipped files'),
      list(
        (result.skipped ?? []).map(({ file, reason, unread }) => [
          unread ? badge(t('unread'), 'warn') : badge(t('skipped')),
          h('div', {}, h('code', {}, file), h('p', {}, reason)),
        ]),
      ),
    ),
    part(t('Stages'), stageList(work)),
    result.answers && answerColumns(result.answers),
    part(
      result.product === undefined ? t('The agent’s account') : t('Text'),
      (result.product ?? result.output) && passage('prose', result.product ?? result.output ?? ''),
    ),
    !isAccepted(result) && part(t('Attempts'), attemptList(graph, { ...result, attempts: result.attempts ?? [] })),
    part(
      t('Answers that could not be stored'),
      list((result.unsaved ?? []).map((one) => [badge(one.modelId), h('div', {}, passage('prose', one.text))])),
    ),
  ];
}

/**
 * @param {Graph} graph
 * @param {Evidence} evidence
 * @param {Brief | null} brief
 */
export function resultPanels(graph, evidence, brief) {
  const { result, outputs, verification, patch, independent } = evidence;
  const warnings = result.warnings.filter((text) => text !== graph.patchNote).map((text) => notice('warn', text));
  if (graph.tool === 'bench') return [warnings, benchPanels(/** @type {Bench} */ (/** @type {unknown} */ (result)))];
  const { checks, proof } = workOf(result);
  const remarks = () => [...doubtRemarks(proof), ...issueRemarks(result.issues), ...issueRemarks(verification?.issues)];
  const reviewed = brief?.reviewed;
  return [
    panel('result', t('Outcome'), outcome(graph, evidence)),
    batchPanel(graph, evidence),
    warnings,
    panel('commands', t('Commands'), checkList(checks, outputs)),
    panel(
      'changes',
      t('Changes'),
      patch && diffView(evidence, () => ({ id: 'changes', files: filesOfPatch(patch), remarks: remarks() })),
    ),
    panel(
      'independent',
      t('Independent tests'),
      proof?.independent && independentView(proof.independent, independent, graph),
    ),
    panel(
      'reviewed',
      t('What was reviewed'),
      reviewed && diffView(evidence, () => ({ id: 'reviewed', files: filesOfExcerpts(reviewed), remarks: remarks() })),
    ),
  ];
}
