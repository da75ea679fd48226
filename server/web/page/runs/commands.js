// Commands with all of their output that was kept, opened at the first failure.

/** @import {Check, Output} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { duration } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge } from '../lib/parts.js';

/** The ways in which runners head a failure come first, since a passing test's name may hold the word "error". */
const failures = [
  /^\s*(--- FAIL|FAIL(ED)?\b|not ok\b|Traceback \(|panic:|[✗✖×●] |E {3}|={3,} (FAILURES|ERRORS) |\[ERROR\])|\.\.\. (FAIL|ERROR)/m,
  /\b(error(\[\w+\])?|\w*Error|\w*Exception):|^\S+:\d+:/m,
  /\b(fail(ed|ure|s)?|error)\b/i,
];

/** @param {string} text */
// eslint-disable-next-line no-control-regex
const plain = (text) => text.replace(/\x1b\[[0-9;?]*[A-Za-z]/g, '');

/**
 * @param {string} text
 * @param {boolean} failed
 */
function outputView(text, failed) {
  const at = failed
    ? failures
        .map((pattern) => pattern.exec(text))
        .map((found) => found && found.index + found[0].length)
        .find(Boolean)
    : null;
  const start = at ? text.lastIndexOf('\n', at - 1) + 1 : text.length;
  const end = at ? `${text}\n`.indexOf('\n', at) : text.length;
  /** @param {HTMLElement} frame */
  const shown = (frame) => {
    frame.scrollTop = (frame.querySelector('mark')?.offsetTop ?? frame.scrollHeight) - frame.clientHeight / 4;
  };
  return h(
    'pre.output',
    { tabindex: 0, key: text.length, shown },
    text.slice(0, start),
    at && h('mark', {}, text.slice(start, end)),
    text.slice(end),
  );
}

/**
 * @param {Check} check
 * @param {Output} [whole]
 */
function ending({ after }, whole) {
  if (after === null) return badge(t('not run'));
  return whole?.timedOut ? badge(t('timed out'), 'bad') : badge(t('exit {0}', after), after === 0 ? 'good' : 'bad');
}

/**
 * @param {Check[] | undefined} checks
 * @param {Output[]} outputs where one is missing, the check's own excerpt stands in
 */
export function checkList(checks, outputs) {
  return (
    Boolean(checks?.length) &&
    checks?.map((check) => {
      const { command, before, after, ms, tail } = check;
      const whole = outputs.findLast(
        (one) => one.command === command && one.ms === ms && one.exit === (after ?? before),
      );
      const text = whole?.output ?? plain(tail);
      const failed = (after ?? before) !== 0;
      return h(
        'div.check',
        {},
        h(
          'div.row',
          {},
          h('code', {}, `$ ${command}`),
          before !== null && badge(t('before: exit {0}', before)),
          ending(check, whole),
          h('small', {}, duration(ms)),
        ),
        text &&
          (failed ? outputView(text, true) : h('details', {}, h('summary', {}, t('Output')), outputView(text, false))),
      );
    })
  );
}
