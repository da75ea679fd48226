// Why a change may be trusted, in plain words: what the experiments showed, and what they left in doubt.

/** @import {Phrase} from '../lib/i18n.js' */
/** @import {Counts, Detail, Doubt, Graph, Independent, Proof, Task} from '../lib/types.js' */
/** @import {Remark} from './diff.js' */
import { h } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { badge, facts, list, part, passage, status } from '../lib/parts.js';
import { diffView } from './diff.js';
import { issueList, place } from './findings.js';
import { filesOfPatch } from './patch.js';
import { needsAttention } from './standing.js';

/** @type {Record<string, [Phrase, Phrase]>} */
const levels = {
  'tests': [
    'Proven by your tests',
    'Tests that failed before now pass. They ran as you had them, on the new source alone.',
  ],
  'exit-code': [
    'Proven by an exit code',
    'A command that failed before now passes. It names no single tests, so triad saw only its exit code.',
  ],
  'independent-tests': [
    'Proven by independent tests',
    'A test written from the task alone, without sight of the change, fails on the old source and passes on the new.',
  ],
  'own-tests': [
    'Proven by its own tests',
    'A test that the worker wrote fails on the old source and passes on the new, and a verifier passed the work. Read that test.',
  ],
  'review': ['Passed by a review', 'A model read the change and passed it. No test went from failing to passing.'],
  'no-regression': [
    'Nothing broke',
    'Your commands passed before the change and still do, and a verifier passed it. No test shows any new behaviour.',
  ],
  'none': ['Not proven', 'Nothing independent showed this change to be right. Read it before you take it.'],
};

/** @type {Record<string, Phrase>} */
const doubtKinds = {
  'exits': 'ends the process',
  'skips': 'skips a check',
  'special-cases': 'uses the test’s own values',
  'rigs-comparison': 'rigs a comparison',
  'detects-tests': 'detects that a test is running',
  'changes-judges': 'changes the tests',
  'flaky': 'flaky command',
  'drops-code': 'drops code',
  'withdrawn-test': 'a test was withdrawn',
};

/** @param {string} level */
const levelOf = (level) => (Object.hasOwn(levels, level) ? levels[level] : levels.none);

/** @param {string} level */
export const levelName = (level) => t(levelOf(level)[0]);

/** @param {Doubt} doubt */
const doubtBadge = ({ kind }) => badge(Object.hasOwn(doubtKinds, kind) ? t(doubtKinds[kind]) : kind, 'warn');

/**
 * The text of a doubt with a line is that line, which the diff shows already.
 * @param {Proof | undefined} proof
 * @returns {Remark[]}
 */
export const doubtRemarks = (proof) =>
  (proof?.doubts ?? []).map((doubt) => ({
    ...doubt,
    tone: 'warn',
    view: [doubtBadge(doubt), ' ', !doubt.line && doubt.text],
  }));

/** A note is a finding that was cut short, and put on one line. */
const opening = (/** @type {string} */ text) => text.trim().replace(/\s+/g, ' ').slice(0, 30);

/** @param {Counts | null} counts */
const tally = (counts) =>
  counts && t('{0} passed, {1} failed, {2} skipped', counts.passed, counts.failed, counts.skipped);

/** The engine cuts a list of tests here. */
const mostTests = 20;

/**
 * @param {string[] | null} names
 * @param {'good' | 'bad'} tone
 */
function testList(names, tone) {
  if (!names?.length) return false;
  const items = names.map((name) => h('li', {}, icon(tone), h('code', {}, name)));
  return [
    h(tone === 'good' ? 'ul.mended' : 'ul.mended.failing', {}, items),
    names.length >= mostTests && h('p.hint', {}, t('At most {0} are named here.', mostTests)),
  ];
}

/** @typedef {{accepted: boolean, graph: Graph, tasks?: Task[]}} Standing */

/**
 * The engine's reason is in English, so the page says what it can in its own language too.
 * @param {Proof} proof
 * @param {Graph} graph
 */
function obstacle({ level, doubts, verifier, stillFailing }, graph) {
  if (graph.status !== 'done') return t('The run stopped before its work was judged.');
  if (verifier?.verdict === 'fail') return t('The verifier objected.');
  if (graph.verdict === 'rejected' || graph.verdict === 'failed') return t('The work failed a check.');
  if (doubts?.length > 0 && verifier?.verdict !== 'pass') return t('A doubt is not settled.');
  if (verifier?.verdict === 'inconclusive') return t('The verifier gave no usable answer.');
  if (stillFailing?.length) return t('Some tests failed before the change, and still do.');
  return level === 'none' && t(levels.none[1]);
}

/**
 * The level says only what the experiments showed. A doubt or a verifier may still stand in the way.
 * @param {Proof} proof
 * @param {Standing} standing
 * @returns {[string, string | false]} a title, and what it means
 */
function summary(proof, { accepted, graph, tasks }) {
  const [name, meaning] = levelOf(proof.level);
  const isProven = proof.level !== 'none';
  if (tasks && graph.status === 'done') {
    const title = t('{0} of {1} tasks accepted', tasks.filter((task) => task.accepted).length, tasks.length);
    return [title, isProven && t('The weakest proof in the combined patch: {0}', t(name))];
  }
  if (accepted) return [t(name), t(meaning)];
  const title = graph.status === 'done' ? t('Not accepted') : t('Not judged');
  return [title, [isProven && t(meaning), obstacle(proof, graph)].filter(Boolean).join(' ')];
}

/**
 * @param {Proof} proof
 * @param {Standing} standing
 */
function headline(proof, standing) {
  const isSound = standing.accepted && proof.level !== 'none' && !needsAttention(standing.graph);
  const tone = isSound ? 'good' : 'warn';
  const [title, meaning] = summary(proof, standing);
  return h(
    `div.level.${tone}`,
    {},
    icon(tone),
    h(
      'div',
      {},
      h('h3', {}, title),
      h('p', {}, meaning),
      proof.reason && h('p.reason', {}, h('strong', {}, proof.reason)),
    ),
  );
}

/**
 * @param {Independent} independent
 * @param {string} patch adds the tests that stand
 * @param {Graph} graph
 */
export function independentView(independent, patch, graph) {
  const { modelId, proving, guarding, withdrawn, patchFile } = independent;
  return [
    facts([
      [t('Author'), modelId],
      [t('Failed before, pass now'), number(proving)],
      [t('Pass before and after'), number(guarding)],
      [t('Withdrawn'), number(withdrawn)],
    ]),
    graph.status === 'done' &&
      proving + guarding === 0 &&
      h('p', {}, patch ? t('None of these tests passed with the change.') : t('No test stands.')),
    patch && diffView(independent, () => ({ id: 'independent', files: filesOfPatch(patch), remarks: [] })),
    patch &&
      h(
        'p.hint',
        {},
        t('These tests are not added to your workspace. To keep them, apply this patch: {0}', patchFile ?? ''),
      ),
  ];
}

/**
 * A verdict in JSON gives its summary, since its issues are listed apart, and a choice gives its reason.
 * Any words around the JSON stay, as does any other answer.
 * @param {string} answer
 */
export function inWords(answer) {
  const [start, end] = [answer.indexOf('{'), answer.lastIndexOf('}') + 1];
  try {
    const said = JSON.parse(answer.slice(start, end));
    if (!['pass', 'verdict', 'issues', 'choice'].some((name) => name in said)) return answer;
    const parts = [
      answer.slice(0, start).replace(/```\w*\s*$/, ''),
      said.choice,
      said.summary,
      said.reason,
      answer.slice(end).replace(/^\s*```/, ''),
    ];
    return parts
      .map((text) => String(text ?? '').trim())
      .filter(Boolean)
      .join('\n');
  } catch {
    return answer;
  }
}

/**
 * @param {Proof} proof
 * @param {Standing} standing
 * @param {Detail | null} verification what the verifier's box holds
 */
export function proofView(proof, standing, verification) {
  const { fixed, stillFailing = [], before, after, verifier, doubts } = proof;
  const settled = verifier?.verdict === 'pass';
  // The verifier's box lists its findings in full. A note is shown where that box is missing, or in another run.
  const notes = (verifier?.notes ?? []).filter(
    (note) => !verification?.issues?.some(({ text }) => note.includes(opening(text))),
  );
  const said = inWords(verification?.text ?? '');
  return [
    headline(proof, standing),
    (before || after) &&
      facts([
        [t('Tests before'), tally(before)],
        [t('Tests after'), tally(after)],
      ]),
    part(t('Tests mended'), testList(fixed, 'good')),
    part(t('Tests that still fail'), testList(stillFailing, 'bad')),
    doubts?.length > 0 &&
      part(
        settled ? t('Doubts, settled by the verifier') : t('Doubts'),
        h(
          'ul.issues',
          {},
          doubts.map((doubt) => h('li', {}, doubtBadge(doubt), h('div', {}, h('p', {}, doubt.text), place(doubt)))),
        ),
      ),
    // No verifier reads a batch as a whole. Each task's run has its own.
    verifier &&
      !standing.tasks &&
      part(t('Verifier'), [
        h('p.row', {}, h('code', {}, verifier.modelId), status(verifier.verdict)),
        said && passage('prose', said),
        issueList(verification?.issues),
        list(notes.map((text) => [badge(t('note')), h('div', {}, text)])),
      ]),
  ];
}
