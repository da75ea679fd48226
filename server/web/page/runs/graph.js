// The call graph: each box stands one column after the last of those whose work it takes up.

/** @import {Point} from '../lib/diagram.js' */
/** @import {Box, Graph} from '../lib/types.js' */
import { arrow, box, diagram, size } from '../lib/diagram.js';
import { h } from '../lib/dom.js';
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
    const sources = [...new Set([one.parent ?? '', ...one.after ?? []])].flatMap((key) => placed.get(key) ?? []);
    const column = Math.max(-1, ...sources.map((source) => source.column)) + 1;
    let row = sources.length > 0 ? Math.min(...sources.map((source) => source.row)) : 0;
    taken[column] ??= new Set();
    while (taken[column].has(row)) row++;
    taken[column].add(row);
    placed.set(one.key, { box: one, column, row, sources, x: origin + column * (size.width + size.gapX), y: row * (size.height + size.gapY) });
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
  const end = { x: to.x - 2, y: to.y + size.height / 2 };
  const bend = (/** @type {Point} */ a, /** @type {Point} */ b) => `C${(a.x + b.x) / 2} ${a.y} ${(a.x + b.x) / 2 - 8} ${b.y} ${b.x - 8} ${b.y}H${b.x}`;
  const between = from.y + (size.height + size.gapY) / 2;
  const turn = { x: to.x - size.gapX, y: between };
  const way = from.x < turn.x ? `${bend(from, { x: from.x + size.gapX, y: between })}H${turn.x}${bend(turn, end)}` : bend(from, end);
  return arrow(to.box.rework ? 'rework' : 'flow', `M${from.x} ${from.y}${way}`);
}

/** @param {Box} one */
export const boxName = (one) => (one.kind === 'commands' ? word(one.name) : one.name);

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
  const arrows = placed.map((to) => (to.sources.length > 0
    ? to.sources.map((from) => link({ x: from.x + size.width, y: from.y + size.height / 2 }, to))
    : link(start, to)));
  const boxes = placed.map(({ box: one, x, y }) => box({ x, y },
    { name: boxName(one), model: [one.rework && h('span.again', {}, t('rework')), one.model || t('no model')], foot: [status(one.status), duration(one.ms)] },
    { id: boxId(one.key), title: joined(one.name, one.model), 'data-tone': toneOf(one.status), 'aria-pressed': one.key === selected, onclick: () => select(one.key) }));
  const corner = { x: Math.max(...placed.map(({ x }) => x)) + size.width, y: Math.max(...placed.map(({ y }) => y)) + size.height + size.gapY / 2 + 1 };
  return diagram(t('Call graph'), corner, [h('path.origin', { d: `M0 ${start.y}a5 5 0 1 0 10 0a5 5 0 1 0 -10 0` }), arrows], boxes);
}
