// Cancel, resume, apply and undo.

/** @import {Question} from '../lib/confirm.js' */
/** @import {Graph, Result} from '../lib/types.js' */
/** @import {State} from './run.js' */
import { call, messageOf } from '../lib/api.js';
import { agrees } from '../lib/confirm.js';
import { bringIntoView, h, redraw } from '../lib/dom.js';
import { money } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { button } from '../lib/parts.js';
import { inputOf } from '../settings/fields.js';
import { isAccepted } from './result.js';
import { needsAttention } from './standing.js';

/**
 * @param {string} action
 * @param {boolean} accepted
 * @returns {{label: string, primary?: boolean, asks?: Omit<Question, 'yes'>}}
 */
function describe(action, accepted) {
  switch (action) {
    case 'resume': return { label: t('Resume'), primary: true };
    case 'cancel': return {
      label: t('Cancel run'), asks: { title: t('Cancel this run?'), text: t('Finished steps are kept. A request that is under way is lost, and may still be charged.') },
    };
    case 'undo': return {
      label: t('Undo changes'), asks: { title: t('Undo this patch?'), text: t('Its files go back to what they were, except those that you have edited since.') },
    };
    default: return accepted ? { label: t('Apply changes'), primary: true } : {
      label: t('Apply without a pass'), asks: { title: t('Apply a patch that did not pass?'), text: t('It is written to the workspace as it is. You can undo it.') },
    };
  }
}

/**
 * @param {State} state
 * @param {string} action
 * @param {() => Promise<unknown>} reload
 */
async function act(state, action, reload) {
  const typed = action === 'resume' && state.graph?.ownCap ? state.budget.trim().normalize('NFKC') : '';
  Object.assign(state, { busy: true, failure: '' });
  redraw();
  /** @type {string} */
  const failure = await call('tri_job', { action, runId: state.id, budget: Number(typed) || typed || undefined }).then(() => '', messageOf);
  await reload().catch(() => {}); // the next poll reports it
  const { graph } = state;
  // A conflict is both the action's failure and the patch's state, and is shown once.
  const shownAsState = graph?.patch === 'conflict' && action === 'apply' && failure.includes(graph.patchNote?.slice(0, 80) ?? '');
  Object.assign(state, { busy: false, failure: shownAsState ? '' : failure, budget: failure ? state.budget : '' });
  if (state.failure) bringIntoView('failure');
  else if (graph && needsAttention(graph)) bringIntoView('patch');
  else bringIntoView('standing');
}

/**
 * @param {State} state
 * @param {Graph} graph
 * @param {Result | undefined} result
 * @param {() => Promise<unknown>} reload
 */
export function actions(state, graph, result, reload) {
  const oninput = (/** @type {Event} */ event) => (state.budget = inputOf(event).value);
  const cap = graph.ownCap && t('New cap, above {0}', money(graph.ownCap, graph.cost.currency));
  return [
    cap && h('input.budget', { type: 'text', inputmode: 'decimal', value: state.budget, placeholder: cap, 'aria-label': cap, oninput }),
    graph.actions.map((action) => {
      const { label, primary, asks } = describe(action, Boolean(result && isAccepted(result)));
      const press = async () => (!asks || await agrees({ ...asks, yes: label })) && act(state, action, reload);
      return button(label, press, { key: action, off: state.busy || state.settling > 0, look: primary ? 'primary' : 'normal' });
    }),
  ];
}
