/** @import {Config, Endpoint, Key, Preset} from '../lib/types.js' */
/** @import {Card, Read} from './form.js' */
/** @import {Field} from './values.js' */
import { request } from '../lib/api.js';
import { agrees } from '../lib/confirm.js';
import { h } from '../lib/dom.js';
import { joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, button, empty, notice } from '../lib/parts.js';
import { attempt, draftOf, report } from './draft.js';
import { reveal } from './form.js';
import { probeEndpoint, saveAndProbe } from './probe.js';
import { linkTo, settingsScreen } from './screen.js';
import { asWritten, nameOf, optionsOf, reload } from './store.js';

export const endpoints = settingsScreen(
  {
    name: 'endpoints',
    title: 'Endpoints',
    lead: 'The services that answer model calls. Keys go to the keyring, and are never shown again.',
  },
  (config) => ({
    cards: config.endpoints.map((endpoint) => cardOf(config, endpoint)),
    fresh: freshCard(config),
    above: [
      config.endpoints.length > 0 &&
        config.models.length === 0 &&
        notice('info', h('p', {}, t('One step is left: choose a model.')), linkTo('models', t('Go to Models'))),
      config.unusedKeys.map(unusedKey),
    ],
    none: empty(
      'endpoints',
      t('Connect your first vendor'),
      t('Pick a vendor and paste its key, or give the address of a local model. One endpoint is enough to start.'),
      button(t('Choose a vendor'), () => reveal('endpoints:'), { look: 'primary' }),
    ),
  }),
);

/**
 * @param {string} id of an endpoint, which may be gone
 * @param {string} name
 * @param {string} key of the draft that gets the news
 */
async function eraseKey(id, name, key) {
  const agreed = await agrees({
    title: t('Erase the key of “{0}”?', name),
    text: t('triad keeps no other copy of it.'),
    yes: t('Erase key'),
  });
  if (!agreed) return;
  await attempt(draftOf(key), async () => {
    await request('key', { endpoint: id }, { method: 'DELETE' });
    await reload();
    report(draftOf(key), [{ tone: 'good', text: t('The key was erased.') }]);
  });
}

/**
 * An endpoint that is deleted in the file leaves its key behind.
 * @param {Key} key
 */
const leftBehind = ({ endpoint, origin = '' }) =>
  t('A key for {0} is still stored under “{1}”, which is no endpoint now.', origin, endpoint);

/** @param {Key} key */
function unusedKey(key) {
  return notice(
    'warn',
    h('p', {}, leftBehind(key)),
    button(t('Erase key'), () => eraseKey(key.endpoint, key.endpoint, 'endpoints')),
  );
}

/**
 * @param {Config} config
 * @param {Read} read
 */
function reusing({ unusedKeys }, read) {
  const old = unusedKeys.find(({ endpoint }) => endpoint.toLowerCase() === read('id').trim().toLowerCase());
  if (!old || read('apiKey').trim()) return false;
  return { title: t('Use the old key again?'), text: leftBehind(old), yes: t('Use it') };
}

/**
 * A stored key stays with its address, but a header or a variable may hold a key too.
 * @param {Config} config
 * @param {Endpoint} endpoint
 * @param {Read} read
 */
function moving({ presets }, { baseUrl = '', preset, headers, envKey }, read) {
  const wanted = read('baseUrl').trim() || (presets.find(({ id }) => id === preset)?.baseUrl ?? '');
  const [from, to] = [baseUrl, wanted].map((url) => URL.canParse(url) && new URL(url).origin);
  const carried = [...Object.keys(headers ?? {}), envKey].filter(Boolean);
  if (!to || to === from || carried.length === 0) return false;
  return {
    title: t('Send these to {0} too?', to),
    text: t('They were set for the old address, and may hold a key: {0}', carried.join(', ')),
    yes: t('Save'),
  };
}

/** @returns {[string, string][]} */
export const protocols = () => [
  ['', t('Automatic')],
  ['openai', 'OpenAI Chat Completions'],
  ['openai-responses', 'OpenAI Responses'],
  ['anthropic', 'Anthropic Messages'],
  ['gemini', 'Gemini'],
];

/**
 * An agent program has a command in place of an address, and its own login in place of a key.
 * @param {Preset} [preset]
 * @returns {Field[]}
 */
function program(preset) {
  return [
    {
      path: 'command',
      type: 'lines',
      label: t('Command'),
      placeholder: preset?.program,
      hint: t('The program and its arguments, one on each line. {0} stands for the model’s name.', '{{model}}'),
    },
    { path: 'loginPaths', type: 'lines', label: t('Where it keeps its login'), hint: t('One on each line.') },
    { path: 'timeoutMs', type: 'number', label: t('Longest launch (ms)'), advanced: true },
  ];
}

/**
 * @param {Config} config
 * @param {Read} read
 * @returns {Field[]}
 */
function connection(config, read) {
  const preset = config.presets.find(({ id }) => id === read('preset'));
  const variable = read('key.variable') || (read('baseUrl') ? '' : preset?.envKey);
  const stored = read('key.status') === 'stored';
  /** @type {Field[]} */
  const shared = [
    {
      path: 'protocol',
      label: t('Protocol'),
      options: [...protocols(), ['cli', t('An agent program')]],
      advanced: true,
    },
    { path: 'envKey', label: t('Variable that holds the key'), advanced: true },
    { path: 'maxConcurrent', type: 'number', label: t('Requests at once'), advanced: true },
  ];
  if ((read('protocol') || preset?.protocol) === 'cli') return [...program(preset), ...shared];
  return [
    { path: 'baseUrl', label: t('Base URL'), placeholder: preset?.baseUrl ?? 'http://127.0.0.1:8080/v1' },
    {
      path: 'apiKey',
      type: 'secret',
      label: t('API key'),
      placeholder: stored ? t('Stored. Paste another to replace it.') : '',
      hint: variable ? t('{0}, if it is set, is used first.', variable) : t('A local server may need none.'),
    },
    ...shared,
    { path: 'path', label: t('Request path'), advanced: true },
    { path: 'timeoutMs', type: 'number', label: t('Longest silence (ms)'), advanced: true },
    {
      path: 'headers',
      type: 'headers',
      label: t('Headers'),
      placeholder: 'X-Title: triad',
      hint: t('One on each line. Saved values are hidden.'),
      advanced: true,
    },
  ];
}

/**
 * @param {Config} config
 * @returns {Card}
 */
function freshCard(config) {
  /** @type {Card} */
  const card = {
    key: 'endpoints:',
    title: t('Add endpoint'),
    saved: {},
    fresh: {
      taken: config.endpoints.map(({ id }) => id),
      from: (read) => read('label') || read('preset') || ((read('baseUrl') || read('command')) && 'custom'),
    },
    fields: (read) => {
      const [address, key, ...rest] = connection(config, read);
      return [
        { path: 'preset', label: t('Vendor'), options: optionsOf(config.presets, t('Choose…')) },
        key,
        address,
        { path: 'label', label: t('Label') },
        { path: 'id', label: t('Id'), hint: t('Follows the label until you edit it.') },
        ...rest,
      ];
    },
    asks: (_, read) => reusing(config, read),
    save: (spec) => ({ action: 'set-endpoint', spec }),
    actions: button(t('Save and test'), () => saveAndProbe(card, '', probeEndpoint)),
  };
  return card;
}

/** @param {Endpoint['key']} key */
function keyBadge({ status }) {
  switch (status) {
    case 'stored':
      return badge(t('key stored'), 'good');
    case 'env':
      return badge(t('key from a variable'), 'good');
    case 'unbound':
      return badge(t('key is for another address'), 'warn');
    case 'missing':
      return badge(t('key missing'), 'warn');
    default:
      return badge(t('no key'));
  }
}

/**
 * @param {Config} config
 * @param {Endpoint} endpoint
 * @returns {Card}
 */
function cardOf(config, endpoint) {
  const { id } = endpoint;
  const key = `endpoints:${id}`;
  const draft = draftOf(key);
  /** @type {Card} */
  const card = {
    key,
    title: nameOf(endpoint),
    summary: joined(endpoint.label && id, endpoint.baseUrl || endpoint.command?.join(' ')),
    badges: keyBadge(endpoint.key),
    saved: asWritten(config, `endpoints.${id}`, endpoint),
    fields: (read) => [{ path: 'label', label: t('Label'), placeholder: id }, ...connection(config, read)],
    asks: (_, read) => moving(config, endpoint, read),
    save: (spec) => ({ action: 'set-endpoint', id, spec }),
    remove: {
      label: t('Remove'),
      args: { action: 'remove-endpoint', id },
      warning: endpoint.key.backend && t('Its stored key is erased too.'),
    },
    actions: [
      button(
        draft.edits.size > 0 ? t('Save and test') : t('Test connection'),
        () => saveAndProbe(card, id, probeEndpoint),
        {
          off: draft.busy || Boolean(draft.test),
          title: t('Sends one short request, which is charged like any other.'),
        },
      ),
      endpoint.key.backend &&
        button(t('Erase key'), () => eraseKey(id, nameOf(endpoint), key), {
          look: 'quiet',
          key: 'erase',
          off: draft.busy,
        }),
    ],
  };
  return card;
}
