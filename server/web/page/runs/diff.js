// A diff as code review shows it: a diffstat, then each file's numbered lines with remarks beside them.

/** @import {Child} from '../lib/dom.js' */
/** @import {File, Line} from './patch.js' */
import { bringIntoView, h, redraw } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { language, t, word } from '../lib/i18n.js';
import { badge, button } from '../lib/parts.js';

/**
 * @typedef {{file?: string, line?: number, tone: string, view: Child}} Remark a finding or a doubt
 * @typedef {{id: string, files: File[], remarks: Remark[]}} Diff
 */

const linesAtOnce = 10_000;
/** In a long diff, the browser lays out only the blocks of lines that are in view. */
const linesInBlock = 100;

/** @type {WeakMap<object, {limit: number, language: string, view: Child}>} */
const drawn = new WeakMap();

/**
 * Describes a diff once for as long as its holder lasts, so that a redraw costs nothing.
 * @param {object} holder
 * @param {() => Diff} read
 */
export function diffView(holder, read) {
  const last = drawn.get(holder) ?? { limit: linesAtOnce, language: '', view: null };
  const more = () => {
    Object.assign(last, { limit: last.limit + linesAtOnce, language: '' });
    redraw();
  };
  if (last.language !== language())
    Object.assign(last, { language: language(), view: describe(read(), last.limit, more) });
  drawn.set(holder, last);
  return last.view;
}

/**
 * @param {Diff} diff
 * @param {number} limit of lines
 * @param {() => void} more
 */
function describe({ id, files, remarks }, limit, more) {
  let left = limit;
  const views = files.map((file, i) => {
    const shown =
      left > 0 &&
      fileView(
        `${id}-file-${i}`,
        file,
        file.lines.slice(0, left),
        remarks.filter((remark) => (remark.file ?? '') === file.path),
      );
    left -= file.lines.length + 1;
    return shown;
  });
  const sum = (/** @type {'added' | 'removed'} */ kind) => files.reduce((count, file) => count + file[kind], 0);
  return h(
    limit - left > 5 * linesInBlock ? 'div.diff.long' : 'div.diff',
    {},
    h(
      'p.row',
      {},
      h('strong', {}, t('Files: {0}', number(files.length))),
      counts({ added: sum('added'), removed: sum('removed') }),
    ),
    files.length > 1 &&
      h(
        'ul.diffstat',
        {},
        files.map((file, i) =>
          h(
            'li',
            {},
            button(file.path, () => bringIntoView(`${id}-file-${i}`), { look: 'link', off: !views[i] }),
            counts(file),
          ),
        ),
      ),
    views,
    left < -1 && button(t('Show more ({0} lines left)', number(-left - 1)), more),
  );
}

/** @param {{added: number, removed: number}} file */
export function counts({ added, removed }) {
  return (
    added + removed > 0 &&
    h('span.counts', {}, h('ins', {}, `+${number(added)}`), ' ', h('del', {}, `−${number(removed)}`))
  );
}

/**
 * @param {string} id
 * @param {File} file
 * @param {Line[]} lines
 * @param {Remark[]} remarks
 */
function fileView(id, file, lines, remarks) {
  /** @type {Map<number | undefined, Child[]>} those on no line that is shown come first, under no number */
  const byLine = new Map();
  const numbers = new Set(remarks.length > 0 ? lines.map((line) => line.now) : []);
  for (const remark of remarks) {
    const at = remark.line && numbers.has(remark.line) ? remark.line : undefined;
    byLine.set(at, [...(byLine.get(at) ?? []), h(`div.remark.${remark.tone}`, {}, remark.view)]);
  }
  const blocks = Array.from({ length: Math.ceil(lines.length / linesInBlock) }, (_, i) =>
    lines.slice(i * linesInBlock, (i + 1) * linesInBlock),
  );
  return h(
    'details.file',
    { open: true },
    h('summary', { id }, h('code', {}, file.path || t('Text')), file.note && badge(word(file.note)), counts(file)),
    byLine.get(undefined),
    blocks.map((block) =>
      h(
        'div.lines',
        { style: `contain-intrinsic-height:auto ${block.length * 1.25}rem` },
        block.map((line) => [
          h(`div.line.${line.kind}`, { 'data-old': line.old, 'data-now': line.now }, line.text),
          line.now !== undefined && byLine.get(line.now),
        ]),
      ),
    ),
  );
}
