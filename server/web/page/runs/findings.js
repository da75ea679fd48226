// What reviewers found, in a list and beside the lines of a diff.

/** @import {Issue} from '../lib/types.js' */
/** @import {Remark} from './diff.js' */
import { h } from '../lib/dom.js';
import { joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, passage, status, toneOf } from '../lib/parts.js';

/** @param {{file?: string, line?: number}} where */
export const place = ({ file, line }) => file && h('code', {}, line ? `${file}:${line}` : file);

/** @param {Issue} issue */
const severity = (issue) => (issue.unverified ? badge(t('unverified')) : status(issue.severity));

/** @param {Issue} issue */
function testView({ test, testSource, testOutput, reproduced }) {
  return (
    test &&
    h(
      'details',
      { open: reproduced },
      h(
        'summary',
        {},
        reproduced ? t('The test that reproduces it: {0}', test) : t('A test that does not reproduce it: {0}', test),
      ),
      h('div.part', {}, testSource && passage('output', testSource), testOutput && passage('output', testOutput)),
    )
  );
}

/** @param {boolean | null} mended */
function mendedBadge(mended) {
  if (mended === null) return badge(t('not known'), 'warn');
  return mended ? badge(t('mended'), 'good') : badge(t('still there'), 'bad');
}

/** @param {Issue} issue */
function issueView(issue) {
  const { text, quote, models, unverified, refutedBy, reproduced, earlier, mended } = issue;
  const standing = joined(
    models && t('Found by {0}', models.join(', ')),
    Boolean(earlier) && t('Found in the earlier review too'),
    unverified &&
      t('Its quote is not in the text, so it does not block by itself. A lone reviewer’s fail still stands'),
    refutedBy && t('Refuted as a blocker by {0}', refutedBy),
  );
  return h(
    'li',
    {},
    mended === undefined ? severity(issue) : mendedBadge(mended),
    h(
      'div',
      {},
      h('p', {}, text, ' ', reproduced && !refutedBy && badge(t('reproduced'), 'bad')),
      place(issue),
      quote && h('blockquote', {}, quote),
      standing && h('p', {}, h('small', {}, standing)),
      testView(issue),
    ),
  );
}

/** @param {Issue[] | undefined} issues */
export const issueList = (issues) => Boolean(issues?.length) && h('ul.issues', {}, issues?.map(issueView));

/**
 * @param {Issue[] | undefined} issues
 * @returns {Remark[]}
 */
export function issueRemarks(issues) {
  return (issues ?? [])
    .filter((issue) => issue.file || issue.line)
    .map((issue) => ({
      file: issue.file,
      line: issue.line,
      tone: issue.unverified ? 'plain' : toneOf(issue.severity),
      view: [severity(issue), ' ', issue.text],
    }));
}
