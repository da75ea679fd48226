import { h, redraw } from '../lib/dom.js';
import { number } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { button } from '../lib/parts.js';

const linesAtOnce = 2000;

/** @type {WeakMap<object, number>} how many lines have been asked for, by what holds the diff */
const wanted = new WeakMap();

/**
 * Tells lines apart by their hunk's counts, since a removed line may itself begin with dashes.
 * @param {string[]} lines
 */
function classify(lines) {
  let left = 0;
  return lines.map((line) => {
    if (left > 0) {
      left -= { ' ': 2, '+': 1, '-': 1 }[line[0]] ?? 0;
      return { '+': 'added', '-': 'removed' }[line[0]] ?? 'same';
    }
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (!hunk) return line.startsWith('diff ') ? 'file' : 'meta';
    left = Number(hunk[1] ?? 1) + Number(hunk[2] ?? 1);
    return 'hunk';
  });
}

/** @param {{diff?: string}} holder */
export function diffView(holder) {
  const all = (holder.diff ?? '').replace(/\n$/, '').split('\n');
  const lines = all.slice(0, wanted.get(holder) ?? linesAtOnce);
  const kinds = classify(lines);
  const more = () => {
    wanted.set(holder, lines.length + linesAtOnce);
    redraw();
  };
  return [
    h('pre.diff', { tabindex: 0, role: 'group', 'aria-label': t('Changes') }, h('code', {}, lines.map((line, i) => h(`span.${kinds[i]}`, {}, `${line}\n`)))),
    lines.length < all.length && button(t('Show more ({0} lines left)', number(all.length - lines.length)), more),
  ];
}
