/** @import {Config, Key, Preset, Shown, TeamRole} from '../lib/types.js' */
import { call, messageOf, request } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { followSetting, t } from '../lib/i18n.js';

/** @type {{config: Config | null, problem: string}} While the file is broken, the last good config stays. */
export const store = { config: null, problem: '' };

let reading = Promise.resolve();

/** Reads the config again. Reads take turns, so that an older one never lands after a newer. */
export function reload() {
  reading = reading.then(read);
  return reading;
}

async function read() {
  try {
    /** @type {[Shown, {roles: TeamRole[]}, {presets: Preset[]}, Key[]]} */
    const [shown, team, { presets }, keys] = await Promise.all([
      call('tri_config', { action: 'show' }),
      call('team_roles', {}),
      store.config ?? call('tri_config', { action: 'presets' }),
      request('keys'),
    ]);
    const unusedKeys = keys.filter(({ status }) => status === 'unused');
    store.config = { ...shown, layers: shown.layers ?? [], team: team.roles, presets, unusedKeys };
    store.problem = '';
    followSetting(shown.settings.language);
  } catch (error) {
    store.problem = messageOf(error);
  }
  redraw();
}

/** @param {{id: string, label?: string}} entry */
export const nameOf = (entry) => entry.label || entry.id;

/**
 * @param {{id: string, label?: string}[]} entries
 * @param {string} [none] what the empty choice is called, if there is one
 * @returns {[string, string][]}
 */
export function optionsOf(entries, none) {
  /** @type {[string, string][]} */
  const options = entries.map((entry) => [entry.id, nameOf(entry)]);
  return none ? [['', none], ...options] : options;
}

/**
 * Returns an entry without what triad chose for it, so that a form shows those fields as automatic.
 * @template {object} T
 * @param {Config} config
 * @param {string} path of the entry, as in `layers.review`
 * @param {T} entry
 * @returns {Partial<T>}
 */
export function asWritten(config, path, entry) {
  return /** @type {Partial<T>} */ (
    Object.fromEntries(Object.entries(entry).filter(([name]) => !config.automatic.includes(`${path}.${name}`)))
  );
}

/**
 * Names the empty choice of a field, with what it now stands for.
 * @param {Config} config
 * @param {string} path of the field
 * @param {string | undefined} value
 */
export const automatic = (config, path, value) =>
  value && config.automatic.includes(path) ? t('Automatic (now {0})', value) : t('Automatic');
