/** @import {Config, Project} from '../lib/types.js' */
/** @import {Card} from './form.js' */
/** @import {Field} from './values.js' */
import { joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, button, empty } from '../lib/parts.js';
import { reveal } from './form.js';
import { sandboxFields, unconfining } from './sandbox.js';
import { settingsScreen } from './screen.js';

export const projects = settingsScreen(
  {
    name: 'projects',
    title: 'Projects',
    lead: 'Commands and sandbox settings for one folder, its subfolders and its git worktrees.',
  },
  (config) => ({
    cards: config.projects.map((project) => cardOf(config, project)),
    fresh: {
      key: 'projects:',
      title: t('Add project'),
      saved: {},
      fresh: { taken: [], from: () => '' },
      fields: () => fieldsOf(config),
      asks: unconfining,
      save: (spec) => ({ action: 'set-project', spec }),
    },
    none: empty(
      'projects',
      t('No projects yet'),
      t('Save a project’s test commands once, and every change in its folder is checked with them.'),
      button(t('Choose a folder'), () => reveal('projects:'), { look: 'primary' }),
    ),
  }),
);

/**
 * @param {Config} config
 * @param {boolean} [closed] says that the project's own list of ports is empty, so it inherits none
 * @returns {Field[]}
 */
function fieldsOf(config, closed) {
  return [
    { path: 'path', label: t('Folder'), placeholder: '~/src/shop' },
    {
      path: 'commands',
      type: 'lines',
      label: t('Commands'),
      placeholder: 'pytest -q',
      hint: t('One on each line. They check a change whose call names no commands.'),
    },
    {
      path: 'fixCommands',
      type: 'lines',
      label: t('Fix commands'),
      placeholder: 'ruff format .',
      hint: t('One on each line. Their edits join the patch.'),
    },
    {
      path: 'knownFailures',
      type: 'lines',
      label: t('Known failures'),
      placeholder: 'tests/test_legacy.py::*',
      hint: t('One test or pattern on each line. It is excused only if it also failed before the change.'),
    },
    ...sandboxFields({ ...config.settings.sandbox, ...(closed && { ports: [] }) }),
  ];
}

/**
 * @param {Config} config
 * @param {Project} project
 * @returns {Card}
 */
function cardOf(config, project) {
  const { path: id, commands = [], sandbox = {} } = project;
  return {
    key: `projects:${id}`,
    title: id,
    saved: project,
    summary: joined(...commands),
    badges: [
      sandbox.mode === 'off' && badge(t('unconfined'), 'warn'),
      sandbox.network && badge(t('with network'), 'warn'),
    ],
    fields: () => fieldsOf(config, sandbox.ports?.length === 0),
    asks: unconfining,
    save: (spec) => ({ action: 'set-project', id, spec }),
    remove: { label: t('Remove'), args: { action: 'remove-project', id } },
  };
}
