// What the call graph and the pipeline share: boxes of one size on a canvas that scrolls.

/** @import {Child, Props} from './dom.js' */
import { h } from './dom.js';

export const size = { width: 164, height: 84, gapX: 34, gapY: 16 };

/** @typedef {{x: number, y: number}} Point */

/**
 * @param {string} label
 * @param {Point} corner the far corner of what is drawn
 * @param {Child} arrows
 * @param {Child} boxes
 */
export function diagram(label, corner, arrows, boxes) {
  const heads = ['flow', 'rework'].map((kind) =>
    h(
      `marker.${kind}`,
      {
        id: `head-${kind}`,
        viewBox: '0 0 8 8',
        refX: 7,
        refY: 4,
        markerWidth: 8,
        markerHeight: 8,
        markerUnits: 'userSpaceOnUse',
        orient: 'auto',
      },
      h('path', { d: 'M0 0 8 4 0 8z' }),
    ),
  );
  return h(
    'div.diagram',
    { id: 'diagram', role: 'group', 'aria-label': label },
    h(
      'div.canvas',
      { style: `width:${corner.x}px;height:${corner.y}px` },
      h('svg', { width: corner.x, height: corner.y, 'aria-hidden': true }, heads, arrows),
      boxes,
    ),
  );
}

/**
 * @param {'flow' | 'rework'} kind
 * @param {string} d
 */
export const arrow = (kind, d) => h(`path.arrow.${kind}`, { d, 'marker-end': `url(#head-${kind})` });

/**
 * @param {Point} at its top left corner
 * @param {{name: string, model: Child, foot: Child}} text
 * @param {Props} props
 */
export function box(at, { name, model, foot }, props) {
  const style = `left:${at.x}px;top:${at.y}px;width:${size.width}px;height:${size.height}px`;
  return h(
    'button.box',
    { type: 'button', style, ...props },
    h('strong', {}, name),
    model && h('span.model', {}, model),
    h('span.foot', {}, foot),
  );
}
