// The call graph: each box stands one column after the last of those whose work it takes up.

/** @import {Point} from '../lib/diagram.js' */
/** @import {Box, Graph} from '../lib/types.js' */
import { arrow, box, diagram, size } from '../lib/diagram.js';
import { afterRedraw, h } from '../lib/dom.js';
import { duration, joined } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { status, toneOf } from '../lib/parts.js';

/** The room on the left for the call that began the run. */
const origin = 36;

/** @typedef {Point & {box: Box, column: number, row: number, sources: Placed[]}} Placed */

/**
 * Boxes come in the order that they began, so a box's sources have been placed before it.
 * @param {Box[]} boxes
 */
function layOut(boxes) {
  /** @type {Map<string, Placed>} */
  const placed = new Map();
  /** @type {Set<number>[]} the rows that are taken, by column */
  const taken = [];
  for (const one of boxes) {
    const sources = [...new Set([one.parent ?? '', ...(one.after ?? [])])].flatMap((key) => placed.get(key) ?? []);
    const column = Math.max(-1, ...sources.map((source) => source.column)) + 1;
    let row = sources.length > 0 ? Math.min(...sources.map((source) => source.row)) : 0;
    taken[column] ??= new Set();
    while (taken[column].has(row)) row++;
    taken[column].add(row);
    placed.set(one.key, {
      box: one,
      column,
      row,
      sources,
      x: origin + column * (size.width + size.gapX),
      y: row * (size.height + size.gapY),
    });
  }
  return [...placed.values()];
}

/**
 * An arrow changes its row in the gap before its target. One that skips columns runs between the
 * rows, so that it does not seem to pass through their boxes.
 * @param {Point} from the middle of a right edge
 * @param {Placed} to
 */
function link(from, to) {
  const turn = to.x - size.gapX * 0.6;
  const skips = from.x < to.x - size.gapX - 1;
  const detour = skips ? `H${from.x + size.gapX * 0.2}v${(size.height + size.gapY) / 2}` : '';
  return `M${from.x} ${from.y}${detour}H${turn}V${to.y + size.height / 2}H${to.x - 2}`;
}

/** @param {Box} one */
export function boxName({ kind, name }) {
  if (kind === 'author') return word('test author');
  return ['commands', 'clash', 'join'].includes(kind) ? word(name) : name;
}

/** @param {string} key */
export const boxId = (key) => `box-${encodeURIComponent(key)}`;

/**
 * @param {Graph} graph
 * @param {string | null} selected a box's key
 * @param {(key: string) => void} select
 */
export function graphView(graph, selected, select) {
  const placed = layOut(graph.boxes);
  const start = { x: 10, y: size.height / 2 };
  // All the arrows into a box are one path with one head, which keeps a dense graph quick to paint.
  const arrows = placed.map((to) => {
    const edges = to.sources.map((from) => ({ x: from.x + size.width, y: from.y + size.height / 2 }));
    return arrow(
      to.box.rework ? 'rework' : 'flow',
      (edges.length > 0 ? edges : [start]).map((from) => link(from, to)).join(''),
    );
  });
  const boxes = placed.map(({ box: one, x, y }) =>
    box(
      { x, y },
      {
        name: boxName(one),
        model: one.model && [one.rework && h('span.again', {}, t('rework')), one.model],
        foot: [status(one.status), duration(one.ms)],
      },
      {
        id: boxId(one.key),
        title: joined(boxName(one), one.model),
        'data-tone': toneOf(one.status),
        'aria-pressed': one.key === selected,
        onclick: () => select(one.key),
      },
    ),
  );
  const corner = {
    x: Math.max(...placed.map(({ x }) => x)) + size.width,
    y: Math.max(...placed.map(({ y }) => y)) + size.height + size.gapY / 2 + 1,
  };
  return diagram(
    t('Call graph'),
    corner,
    [h('path.origin', { d: `M0 ${start.y}a5 5 0 1 0 10 0a5 5 0 1 0 -10 0` }), arrows],
    boxes,
  );
}

/**
 * Keeps the newest box of a live run inside the graph's frame, unless the user has opened a box. Only the frame
 * scrolls, never the page.
 * @param {Graph} graph
 * @param {Graph | null} before
 * @param {string | null} selected
 */
export function followRun({ boxes, status: now }, before, selected) {
  const grew = before ? boxes.length > before.boxes.length : now === 'running' && boxes.length > 0;
  if (!grew || selected !== null) return;
  afterRedraw(boxId(boxes[boxes.length - 1].key), (newest) => {
    const frame = document.getElementById('diagram');
    frame?.scrollTo(
      newest.offsetLeft + size.width + size.gapX * 2 - frame.clientWidth,
      newest.offsetTop + size.height + size.gapX * 2 - frame.clientHeight,
    );
  });
}
