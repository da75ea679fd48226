/** @import {Config, Layer} from '../lib/types.js' */
/** @import {Card, Read} from './form.js' */
/** @import {Field, Spec} from './values.js' */
import { joined } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { empty, iconButton } from '../lib/parts.js';
import { attempt, draftOf, notesOf, report, send } from './draft.js';
import { toggle } from './fields.js';
import { flow, modelsOf } from './flow.js';
import { linkTo, settingsScreen } from './screen.js';
import { asWritten, automatic, nameOf, optionsOf } from './store.js';
import { valueAt } from './values.js';

const kinds = ['plan', 'execute', 'review', 'judge', 'route', 'custom'];

const drafts = (/** @type {string} */ kind) => kind === 'execute' || kind === 'custom';
const checks = (/** @type {string} */ kind) => kind === 'review' || kind === 'judge';
const takesSeveral = (/** @type {string} */ kind) => drafts(kind) || kind === 'review';

export const layers = settingsScreen(
  {
    name: 'pipeline',
    title: 'Pipeline',
    lead: 'The layers that tri_run passes a task through. A gate sends failed work back.',
  },
  (config) =>
    config.models.length === 0
      ? {
          cards: [],
          none: empty(
            'pipeline',
            t('The pipeline needs a model'),
            t('With one model, triad plans, executes and reviews by default.'),
            linkTo('models', t('Go to Models')),
          ),
        }
      : {
          cards: config.layers.map((layer, index) => cardOf(config, layer, index)),
          fresh: freshCard(config),
          above: config.layers.length > 0 && flow(config),
          none: empty(
            'pipeline',
            t('No layers'),
            t('Add an execute layer, so that tri_run has something to write its product.'),
          ),
        },
);

/**
 * The fields that only some kinds have.
 * @param {Config} config
 * @param {Read} read
 * @param {number} index
 * @returns {Field[]}
 */
function wiring(config, read, index) {
  if (read('kind') === 'route') {
    return [
      {
        path: 'target',
        label: t('Chooses a model for'),
        options: optionsOf(config.layers.slice(index + 1), t('Automatic')),
      },
      {
        path: 'choices',
        type: 'choices',
        label: t('Choices'),
        hint: t('One on each line: a model’s id, a colon, and when to pick it.'),
      },
    ];
  }
  if (!checks(read('kind'))) return [];
  const writers = config.layers.slice(0, index).filter((layer) => !checks(layer.kind));
  /** @type {Field} */
  const gate = {
    path: 'gate.reworkTo',
    label: t('On failure, go back to'),
    options: optionsOf(writers, t('No rework')),
  };
  if (!read('gate.reworkTo')) return [gate];
  return [
    gate,
    {
      path: 'gate.maxRounds',
      type: 'number',
      replaced: true,
      label: t('Reworks at most'),
      placeholder: String(config.settings.maxRounds),
    },
  ];
}

/**
 * @param {Config} config
 * @param {Read} read
 * @param {number} index
 * @param {Field[]} naming
 * @returns {Field[]}
 */
function fieldsOf(config, read, index, naming) {
  const kind = read('kind');
  const layer = config.layers[index];
  /** @type {(Field | false)[]} */
  const fields = [
    { path: 'kind', label: t('Kind'), options: kinds.map((name) => [name, word(name)]) },
    ...naming,
    !(takesSeveral(kind) && read('models')) && {
      path: 'model',
      replaced: true,
      label: t('Model'),
      options: optionsOf(config.models, automatic(config, `layers.${layer?.id}.model`, layer?.model)),
    },
    { path: 'fallbackModelId', label: t('Fallback in an outage'), options: optionsOf(config.models, t('None')) },
    ...wiring(config, read, index),
    takesSeveral(kind) &&
      config.models.length > 1 && {
        path: 'models',
        type: 'checks',
        label: drafts(kind) ? t('Or rival drafts from several models') : t('Or a panel of several models'),
        options: optionsOf(config.models),
      },
    { path: 'system', type: 'prompt', label: t('System prompt'), placeholder: t('Empty uses the built-in prompt.') },
    {
      path: 'template',
      type: 'prompt',
      label: t('Template'),
      placeholder: t('Empty uses the built-in prompt.'),
      hint: t('May use {0}.', '{{task}}, {{plan}}, {{draft}}, {{output}}, {{issuesBlock}}'),
    },
    { path: 'params.maxTokens', type: 'number', label: t('Output cap (tokens)'), advanced: true },
    { path: 'params.temperature', type: 'number', label: t('Temperature'), advanced: true },
    { path: 'params.thinking', type: 'maybe', label: t('Thinking'), advanced: true },
    { path: 'params.json', type: 'maybe', label: t('JSON mode'), advanced: true },
  ];
  return fields.filter((field) => field !== false);
}

/**
 * A gate without a target would get one from the engine, so it goes as a whole.
 * @param {Spec} spec
 */
const pruned = (spec) => (valueAt(spec, 'gate.reworkTo') === null ? { ...spec, gate: null } : spec);

/**
 * @param {Config} config
 * @returns {Card}
 */
function freshCard(config) {
  const end = config.layers.length;
  // A route needs a later layer to choose for.
  const place = (/** @type {Read} */ read) => (read('kind') === 'route' ? 0 : end);
  return {
    key: 'pipeline:',
    title: t('Add layer'),
    saved: { kind: 'execute' },
    fresh: { taken: config.layers.map(({ id }) => id), from: (read) => read('label') || read('kind') },
    fields: (read) =>
      fieldsOf(config, read, read('kind') === 'route' ? -1 : end, [
        { path: 'label', label: t('Label') },
        { path: 'id', label: t('Id'), hint: t('Follows the label until you edit it.') },
      ]),
    save: (spec, read) => ({ action: 'add-layer', index: place(read), spec: { ...spec, kind: read('kind') } }),
  };
}

/**
 * @param {Config} config
 * @param {Layer} layer
 * @param {number} index
 * @returns {Card}
 */
function cardOf(config, layer, index) {
  const { id } = layer;
  const key = `pipeline:${id}`;
  const title = nameOf(layer);
  const draft = draftOf(key);
  const change = (/** @type {object} */ args) =>
    attempt(draft, async () => {
      const notes = notesOf((await send({ id, ...args })) ?? {});
      draft.open ||= notes.length > 0;
      report(draft, notes);
    });
  return {
    key,
    title,
    saved: asWritten(config, `layers.${id}`, layer),
    summary: joined(
      word(layer.kind),
      modelsOf(layer),
      config.automatic.includes(`layers.${id}.model`) && t('automatic'),
      layer.gate && t('back to {0}', layer.gate.reworkTo),
      layer.target && t('chooses for {0}', layer.target),
    ),
    tools: [
      iconButton(
        'up',
        t('Move {0} earlier', title),
        () => change({ action: 'move-layer', index: index - 1 }),
        index === 0,
      ),
      iconButton(
        'down',
        t('Move {0} later', title),
        () => change({ action: 'move-layer', index: index + 1 }),
        index === config.layers.length - 1,
      ),
      toggle(
        layer.enabled !== false,
        (on) => change({ action: 'update-layer', spec: { enabled: on ? null : false } }),
        { 'aria-label': t('Run {0}', title) },
      ),
    ],
    fields: (read) => fieldsOf(config, read, index, [{ path: 'label', label: t('Label'), placeholder: id }]),
    save: (spec) => ({ action: 'update-layer', id, spec: pruned(spec) }),
    remove: { label: t('Remove'), args: { action: 'remove-layer', id } },
  };
}
