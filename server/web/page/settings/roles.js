/** @import {Phrase} from '../lib/i18n.js' */
/** @import {Config, TeamRole} from '../lib/types.js' */
/** @import {Card} from './form.js' */
/** @import {Field} from './values.js' */
import { h } from '../lib/dom.js';
import { joined } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { badge, empty, notice } from '../lib/parts.js';
import { linkTo, settingsScreen } from './screen.js';
import { asWritten, automatic, optionsOf } from './store.js';

/** @type {Map<string, Phrase>} */
const builtIn = new Map([
  ['visioner', 'Describes images for the roles that cannot see them.'],
  ['explorer', 'Finds where and how the repository does something.'],
  ['researcher', 'Answers a question from allowed web pages.'],
  ['worker', 'Makes one bounded change in the files that it is given.'],
  ['tester', 'Diagnoses a failing command.'],
  ['reviewer', 'Looks for defects in the real diff.'],
  ['scribe', 'Brings documents up to date.'],
]);

const tools = [
  'read',
  'glob',
  'grep',
  'edit',
  'write',
  'delete',
  'move',
  'replace',
  'check',
  'shell',
  'fetch',
  'report',
];

export const roles = settingsScreen(
  {
    name: 'roles',
    title: 'Roles',
    lead: 'Which model plays each agent, who takes over when it fails, and who checks its work.',
  },
  (config) =>
    config.models.length === 0
      ? {
          cards: [],
          none: empty(
            'roles',
            t('The roles need a model'),
            t('Seven roles are ready as soon as there is a model to play them.'),
            linkTo('models', t('Go to Models')),
          ),
        }
      : { cards: [teamCard(config), ...config.team.map((role) => cardOf(config, role))], fresh: freshCard(config) },
);

/**
 * @param {Config} config
 * @returns {Card}
 */
function teamCard(config) {
  const { settings, models } = config;
  const choices = (/** @type {'mainModelId' | 'workerModelId'} */ name) =>
    optionsOf(models, automatic(config, `settings.${name}`, settings[name]));
  return {
    // No role's name has an outer space, so none has this key.
    key: 'roles: team',
    title: t('Team'),
    saved: asWritten(config, 'settings', settings),
    summary: joined(t('main {0}', settings.mainModelId), t('worker {0}', settings.workerModelId)),
    badges: settings.agents ? badge(t('agents on'), 'good') : badge(t('agents off'), 'warn'),
    fields: () => [
      {
        path: 'agents',
        type: 'switch',
        label: t('Offer the agent tools'),
        hint: t('When off, hosts see only the tri_* tools.'),
      },
      {
        path: 'mainModelId',
        label: t('Main model'),
        options: choices('mainModelId'),
        hint: t('Reviews, sees images, and takes over from the worker.'),
      },
      {
        path: 'workerModelId',
        label: t('Worker model'),
        options: choices('workerModelId'),
        hint: t('Plays the other roles.'),
      },
      {
        path: 'autoVerify',
        type: 'switch',
        label: t('Have another model read each change'),
        hint: t('Where a role names no verifier, the first review layer’s model reads a change before it is accepted.'),
      },
      {
        path: 'independentTests',
        type: 'switch',
        label: t('Have tests written from the task alone'),
        hint: t('Their author never sees the worker’s change first.'),
      },
      { path: 'qualityRetries', type: 'number', label: t('Retries before the fallback') },
      { path: 'maxParallel', type: 'number', label: t('Delegations at once') },
      { path: 'maxSteps', type: 'number', label: t('Turns for an agent') },
    ],
    save: (spec) => ({ action: 'set-settings', settings: spec }),
  };
}

/**
 * @param {Config} config
 * @returns {Field[]}
 */
function fieldsOf({ models }) {
  return [
    { path: 'modelId', label: t('Model'), options: optionsOf(models, t('The team’s default')) },
    { path: 'fallbackModelId', label: t('Fallback'), options: optionsOf(models, t('The team’s default')) },
    { path: 'verifierModelId', label: t('Verifier'), options: optionsOf(models, t('The team’s default')) },
    { path: 'system', type: 'prompt', label: t('Instructions'), hint: t('Added to the role’s built-in prompt.') },
    {
      path: 'toolAllow',
      type: 'checks',
      label: t('Only these tools'),
      options: tools.map((tool) => [tool, tool]),
      hint: t('With none ticked, it has all of its usual tools.'),
      advanced: true,
    },
  ];
}

/**
 * @param {Config} config
 * @returns {Card}
 */
function freshCard(config) {
  return {
    key: 'roles:',
    title: t('Add role'),
    saved: {},
    fresh: { taken: config.team.map(({ name }) => name), from: () => '' },
    fields: () => [{ path: 'id', label: t('Name') }, ...fieldsOf(config)],
    save: (spec) => ({ action: 'set-role', spec }),
  };
}

/**
 * @param {Config} config
 * @param {TeamRole} role
 * @returns {{brief: string, full: string} | undefined}
 */
function concernOf({ models, team }, role) {
  const modelOf = (/** @type {string} */ name) =>
    models.find(({ id }) => id === team.find((other) => other.name === name)?.modelId);
  const model = modelOf(role.name);
  if (role.name === 'visioner' && model?.vision === false) {
    return {
      brief: t('text-only model'),
      full: t('{0} cannot see images. Choose a model that can before using the vision stage.', model.id),
    };
  }
  if (role.name === 'reviewer' && model && model.family === modelOf('worker')?.family) {
    return {
      brief: t('same family as the worker'),
      full: t(
        'Reviewer and worker are both of the {0} family, and share its blind spots. Another vendor’s model catches more.',
        model.family,
      ),
    };
  }
  return undefined;
}

/**
 * @param {Config} config
 * @param {TeamRole} role
 * @returns {Card}
 */
function cardOf(config, role) {
  const { name, fallbackModelId, verifierModelId } = role;
  const entry = config.roles.find((other) => other.name === name);
  const purpose = builtIn.get(name);
  const concern = concernOf(config, role);
  return {
    key: `roles:${name}`,
    title: purpose && word(name) !== name ? `${word(name)} ${name}` : name,
    saved: entry ?? {},
    summary: joined(
      role.modelId,
      fallbackModelId && t('then {0}', fallbackModelId),
      verifierModelId && t('verified by {0}', verifierModelId),
    ),
    badges: [concern && badge(concern.brief, 'warn'), !purpose && badge(t('your own'))],
    intro: [purpose && h('p.lead', {}, t(purpose)), concern && notice('warn', concern.full)],
    fields: () => fieldsOf(config),
    save: (spec) => ({ action: 'set-role', id: name, spec }),
    remove: entry && {
      label: purpose ? t('Remove my changes') : t('Remove'),
      args: { action: 'remove-role', id: name },
    },
  };
}
