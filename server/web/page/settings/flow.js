// The pipeline as a drawing: its layers in order, with an arrow back from each gate.

/** @import {Config, Layer} from '../lib/types.js' */
import { arrow, box, diagram, size } from '../lib/diagram.js';
import { h } from '../lib/dom.js';
import { t, word } from '../lib/i18n.js';
import { badge } from '../lib/parts.js';
import { reveal } from './form.js';
import { nameOf } from './store.js';

const lane = 30;

/** @param {number} index */
const left = (index) => index * (size.width + size.gapX);

/** @param {Layer} layer */
export const modelsOf = (layer) => (layer.models ?? [layer.model]).join(', ');

/** @param {Config} config */
export function flow({ layers, settings }) {
  const gated = layers.filter((layer) => layer.gate && layer.enabled !== false);
  const forward = layers
    .slice(1)
    .map((_, i) => arrow('flow', `M${left(i) + size.width} ${size.height / 2}H${left(i + 1) - 2}`));
  const back = gated.map((layer, n) => {
    const from = left(layers.indexOf(layer)) + size.width / 2;
    const to = left(layers.findIndex(({ id }) => id === layer.gate?.reworkTo)) + size.width / 2 - (n % 5) * 14;
    const y = size.height + (n + 1) * lane;
    return [
      arrow('rework', `M${from} ${size.height}V${y - 8}q0 8 -8 8H${to + 8}q-8 0 -8 -8V${size.height + 2}`),
      h(
        'text',
        { x: from - (size.width + size.gapX) / 2, y: y - 7 },
        t('rework, at most {0}×', layer.gate?.maxRounds ?? settings.maxRounds),
      ),
    ];
  });
  const boxes = layers.map((layer, i) =>
    box(
      { x: left(i), y: 0 },
      {
        name: nameOf(layer),
        model: modelsOf(layer),
        foot: [badge(word(layer.kind)), layer.enabled === false && t('off')],
      },
      { key: layer.id, 'data-off': layer.enabled === false, onclick: () => reveal(`pipeline:${layer.id}`) },
    ),
  );
  return diagram(
    t('Pipeline'),
    { x: left(layers.length) - size.gapX, y: size.height + gated.length * lane + 2 },
    [forward, back],
    boxes,
  );
}
