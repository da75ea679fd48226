// A batch's tasks, and how each joined the combined patch. The result has their verdicts, and the graph their story.

/** @import {Box, Evidence, Graph, Task} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, list, panel, runLink } from '../lib/parts.js';
import { counts } from './diff.js';
import { levelName } from './proof.js';

/**
 * @param {Task} task
 * @param {Graph} graph
 * @param {Box[]} tries the task's runs
 */
function verdict({ accepted }, { status }, tries) {
  if (accepted) return badge(t('accepted'), 'good');
  if (tries.length === 0) return badge(t('not started'));
  if (status !== 'done') return badge(t('not judged'));
  return badge(t('not accepted'), accepted === false ? 'bad' : 'warn');
}

/**
 * @param {Box[]} tries
 * @param {Graph} graph
 */
function joining(tries, { boxes, status }) {
  const last = tries.at(-1);
  if (!last || status !== 'done') return '';
  const isIn = boxes.some((box) => box.kind === 'join' && box.after?.includes(last.key));
  if (!isIn) return t('Left out of the combined patch.');
  return tries.length > 1 ? t('Joined after it was redone on the combined work.') : t('Joined at the first try.');
}

/**
 * @param {Task} task
 * @param {Graph} graph
 * @param {Evidence['clashes']} clashes
 */
function taskView(task, graph, clashes) {
  const { id, runId, accepted, level, stat, reason } = task;
  const runs = graph.boxes.filter((box) => box.kind === 'run');
  const tries = runs.filter((box) => box.name === id);
  const sources = runs.filter((box) => tries[0]?.after?.includes(box.key)).map((box) => box.name);
  const figures = joined(
    Boolean(accepted) && levelName(level),
    Boolean(stat?.files) && t('Files: {0}', stat?.files ?? 0),
  );
  /** @type {(box: Box, i: number) => import('../lib/dom.js').Child} */
  const clashView = (box, i) =>
    box.key in clashes &&
    h('p.clash', {}, runLink(box.runId ?? '', t('Try {0} clashed', i + 1)), `: ${clashes[box.key]}`);
  return [
    verdict(task, graph, tries),
    h(
      'div',
      {},
      h(
        'p',
        {},
        h('strong', {}, runId ? runLink(runId, id) : id),
        ' ',
        h('small', {}, figures, stat?.files ? ' · ' : ''),
        stat && counts(stat),
      ),
      sources.length > 0 && h('p', {}, t('Started from the work of: {0}', sources.join(', '))),
      tries.map(clashView),
      h('p', {}, joining(tries, graph), ' ', reason),
    ),
  ];
}

/**
 * @param {Graph} graph
 * @param {Evidence} evidence
 */
export function batchPanel(graph, { result, clashes }) {
  return panel('tasks', t('Tasks'), list((result.tasks ?? []).map((task) => taskView(task, graph, clashes))));
}
