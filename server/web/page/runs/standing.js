// How a run stands, in badges. A pass is green only if the work can be accepted, and nothing is wrong with its patch.

/** @import {Run} from '../lib/types.js' */
import { t, word } from '../lib/i18n.js';
import { badge, status } from '../lib/parts.js';

/**
 * @param {string | undefined} patch
 * @returns {{name: string, text: string, tone: 'good' | 'bad' | 'warn' | 'info'}}
 */
export function patchState(patch) {
  switch (patch) {
    case 'applied':
      return { name: t('applied'), tone: 'good', text: t('The patch is in the workspace.') };
    case 'undone':
      return { name: t('undone'), tone: 'info', text: t('The patch was applied and then undone.') };
    case 'conflict':
      return { name: t('conflict'), tone: 'bad', text: t('The patch could not be applied, and nothing was written.') };
    case 'partly-undone':
      return { name: t('partly undone'), tone: 'warn', text: t('The files have only a part of the patch.') };
    case 'unfinished':
      return { name: t('unfinished'), tone: 'bad', text: t('An apply or undo was cut short.') };
    default:
      return { name: t('not applied'), tone: 'info', text: t('The patch is not in the workspace.') };
  }
}

/** @param {Run} run */
export const needsAttention = (run) => ['bad', 'warn'].includes(patchState(run.patch).tone);

/** @param {Run} run */
export function standing(run) {
  const { name, tone } = patchState(run.patch);
  const verdict = run.verdict || run.status;
  const muted = badge(word(verdict));
  if (needsAttention(run)) return [badge(name, tone), muted];
  return [run.unproven ? [status('unproven'), muted] : status(verdict), run.patch && badge(name)];
}
