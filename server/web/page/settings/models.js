/** @import {Config, Model, Prices} from '../lib/types.js' */
/** @import {Card} from './form.js' */
/** @import {Field} from './values.js' */
import { joined, price } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, button, empty } from '../lib/parts.js';
import { draftOf, setEdit } from './draft.js';
import { protocols } from './endpoints.js';
import { reveal } from './form.js';
import { picker, resetPicker } from './picker.js';
import { probeModel, saveAndProbe } from './probe.js';
import { linkTo, settingsScreen } from './screen.js';
import { nameOf, optionsOf } from './store.js';
import { valueAt } from './values.js';

const screen = settingsScreen(
  {
    name: 'models',
    title: 'Models',
    lead: 'The models that layers and roles can use. Prices are for a million tokens.',
  },
  (config) => ({
    cards: config.models.map((model) => cardOf(config, model)),
    fresh: config.endpoints.length > 0 && freshCard(config),
    none:
      config.endpoints.length > 0
        ? empty(
            'models',
            t('No models yet'),
            t('Pick one from your endpoint’s list. triad builds a pipeline from it.'),
            button(t('Find a model'), () => reveal('models:'), { look: 'primary' }),
          )
        : empty(
            'models',
            t('No models yet'),
            t('A model is served by an endpoint, so add one of those first.'),
            linkTo('endpoints', t('Go to Endpoints')),
          ),
  }),
);

/** @type {typeof screen} */
export const models = {
  ...screen,
  enter(signal, id) {
    resetPicker();
    screen.enter(signal, id);
  },
};

/**
 * @param {Config} config
 * @param {Field[]} naming
 * @param {Prices} [prices] what counts while the price fields are empty
 * @returns {Field[]}
 */
function fieldsOf(config, naming, prices) {
  const { currency } = config.settings;
  const standing = (/** @type {number | null | undefined} */ amount) => (prices ? String(amount ?? t('unknown')) : '');
  /** @type {Field[]} */
  const advanced = [
    {
      path: 'cacheReadPrice',
      type: 'number',
      currency,
      label: t('Cache read price ({0})', currency),
      placeholder: standing(prices?.cacheRead),
    },
    {
      path: 'cacheWritePrice',
      type: 'number',
      currency,
      label: t('Cache write price ({0})', currency),
      placeholder: standing(prices?.cacheWrite),
    },
    { path: 'protocol', label: t('Protocol'), options: protocols() },
    { path: 'maxTokens', type: 'number', label: t('Output cap (tokens)') },
    { path: 'caps.minOutputTokens', type: 'number', label: t('Least output cap (tokens)') },
    { path: 'caps.contextTokens', type: 'number', label: t('Context size (tokens)') },
    { path: 'caps.chunkChars', type: 'number', label: t('Review segment (characters)') },
    { path: 'reasoningEffort', label: t('Reasoning effort') },
    {
      path: 'caps.temperature',
      type: 'number',
      label: t('Fixed temperature'),
      hint: t('A number, or “unset” to send none.'),
    },
    { path: 'caps.vision', type: 'maybe', label: t('Sees images') },
    { path: 'caps.tools', type: 'maybe', label: t('Calls tools') },
    { path: 'caps.thinking', type: 'maybe', label: t('Thinking') },
    { path: 'caps.json', type: 'maybe', label: t('JSON mode') },
    { path: 'extraBody', type: 'json', label: t('Extra request fields (JSON)') },
  ];
  return [
    { path: 'endpoint', label: t('Endpoint'), options: optionsOf(config.endpoints) },
    { path: 'model', label: t('The vendor’s name for it') },
    ...naming,
    {
      path: 'inputPrice',
      type: 'number',
      currency,
      label: t('Input price ({0})', currency),
      placeholder: standing(prices?.input),
      hint: t('Empty takes the catalogue’s. 0 is free.'),
    },
    {
      path: 'outputPrice',
      type: 'number',
      currency,
      label: t('Output price ({0})', currency),
      placeholder: standing(prices?.output),
    },
    ...advanced.map((field) => ({ ...field, advanced: true })),
  ];
}

/**
 * @param {Config} config
 * @returns {Card}
 */
function freshCard(config) {
  const draft = draftOf('models:');
  // The first endpoint is only a suggestion, which stays put once the user has begun.
  const saved = {
    endpoint: String((draft.edits.size > 0 && valueAt(draft.base, 'endpoint')) || config.endpoints[0].id),
  };
  const chosen = { endpoint: draft.edits.get('endpoint') ?? saved.endpoint, id: draft.edits.get('model') };
  return {
    key: 'models:',
    title: t('Add model'),
    saved,
    fresh: { taken: config.models.map(({ id }) => id), from: (read) => read('label') || read('model') },
    // The endpoints are asked for their lists only once the user wants one.
    intro:
      draft.open &&
      picker(config, chosen, ({ endpoint, id }) => {
        setEdit(draft, { path: 'endpoint', label: '' }, endpoint, saved);
        setEdit(draft, { path: 'model', label: '' }, id, saved);
      }),
    fields: () =>
      fieldsOf(config, [
        { path: 'label', label: t('Label') },
        { path: 'id', label: t('Id'), hint: t('Follows the label until you edit it.') },
      ]),
    save: (spec) => ({ action: 'add-model', spec: { ...saved, ...spec } }),
    onSaved: resetPicker,
  };
}

/** @param {Prices} prices */
function sourceBadge({ known, source, priceDate }) {
  if (!known) return badge(t('price unknown'), 'warn');
  if (source === 'config' || source === 'free') return badge(source === 'config' ? t('your price') : t('free'));
  return badge(priceDate ? t('prices of {0}', priceDate) : t('catalogue price'));
}

/**
 * @param {Config} config
 * @param {Model} model
 * @returns {Card}
 */
function cardOf(config, model) {
  const { id, prices } = model;
  const key = `models:${id}`;
  const draft = draftOf(key);
  /** @type {Card} */
  const card = {
    key,
    title: nameOf(model),
    saved: model,
    badges: sourceBadge(prices),
    summary: joined(`${model.endpoint} / ${model.model}`, prices.known && price(prices, config.settings.currency)),
    fields: () => fieldsOf(config, [{ path: 'label', label: t('Label'), placeholder: id }], prices),
    save: (spec) => ({ action: 'update-model', id, spec }),
    remove: { label: t('Remove'), args: { action: 'remove-model', id } },
    actions: button(
      draft.edits.size > 0 ? t('Save and test') : t('Test model'),
      () => saveAndProbe(card, id, probeModel),
      { off: draft.busy || Boolean(draft.test), title: t('Sends one short request, which is charged like any other.') },
    ),
  };
  return card;
}
