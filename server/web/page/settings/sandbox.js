// The sandbox's fields, which Limits sets for all projects and Projects for one.

/** @import {Sandbox} from '../lib/types.js' */
/** @import {Card} from './form.js' */
/** @import {Field} from './values.js' */
import { t } from '../lib/i18n.js';

/**
 * @param {Sandbox} [inherited] for a project, what an empty field stands for
 * @returns {Field[]}
 */
export function sandboxFields(inherited) {
  /**
   * @param {string[]} values
   * @param {string} [now]
   * @returns {[string, string][]}
   */
  const options = (values, now) =>
    (now ? ['', ...values] : values).map((value) => [value, value || t('As in Limits ({0})', now ?? '')]);
  /** @type {Field} */
  const network = { path: 'sandbox.network', type: 'switch', label: t('Commands may use the network') };
  if (inherited) {
    network.type = 'maybe';
    network.options = [
      ['', t('As in Limits ({0})', t(inherited.network ? 'Yes' : 'No'))],
      ['true', t('Yes')],
      ['false', t('No')],
    ];
  }
  const advanced = Boolean(inherited);
  const list = inherited ? t('One on each line. They replace those in Limits.') : t('One on each line.');
  return [
    { path: 'sandbox.mode', label: t('Sandbox mode'), options: options(['auto', 'copy', 'off'], inherited?.mode) },
    {
      path: 'sandbox.ports',
      type: 'numbers',
      label: t('Local ports that commands may reach'),
      placeholder: inherited?.ports?.join(', '),
      hint: t('Such as 5432 for a database.'),
    },
    {
      path: 'sandbox.shell',
      label: t('Shell'),
      options: options(['auto', 'bash', 'powershell', 'cmd'], inherited?.shell),
    },
    network,
    {
      path: 'sandbox.timeoutMs',
      type: 'number',
      label: t('Longest command (ms)'),
      placeholder: String(inherited?.timeoutMs ?? ''),
      advanced,
    },
    {
      path: 'sandbox.maxProcesses',
      type: 'number',
      label: t('Processes at most'),
      placeholder: String(inherited?.maxProcesses ?? ''),
      advanced,
    },
    {
      path: 'sandbox.maxMemoryMb',
      type: 'number',
      label: t('Memory at most (MB)'),
      hint: t('0 lets triad choose.'),
      advanced,
    },
    { path: 'sandbox.readPaths', type: 'lines', label: t('Other paths that commands may read'), hint: list, advanced },
    {
      path: 'sandbox.env',
      type: 'lines',
      label: t('Variables for commands'),
      placeholder: 'NAME=value',
      hint: [list, ' ', t('Saved values are hidden.')],
      advanced,
    },
  ];
}

/** @type {Card['asks']} */
export const unconfining = (edits, read) =>
  (edits.has('sandbox.mode') || edits.has('path')) &&
  read('sandbox.mode') === 'off' && {
    title: t('Run commands without a sandbox?'),
    yes: t('Run unconfined'),
    text: t(
      'Code that a model wrote then runs with all your rights: it can read your keys, change any of your files and use the network. On Windows, WSL keeps the sandbox.',
    ),
  };
