// Cancel, resume, apply and undo.

/** @import {Question} from '../lib/confirm.js' */
/** @import {Graph, Result} from '../lib/types.js' */
/** @import {State} from './run.js' */
import { call, messageOf } from '../lib/api.js';
import { agrees } from '../lib/confirm.js';
import { bringIntoView, h, redraw } from '../lib/dom.js';
import { money, withoutSign } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { button } from '../lib/parts.js';
import { inputOf } from '../settings/fields.js';
import { needsAttention } from './standing.js';

/**
 * @param {string} action
 * @param {boolean} accepted
 * @returns {{label: string, primary?: boolean, asks?: Omit<Question, 'yes'>}}
 */
function describe(action, accepted) {
  switch (action) {
    case 'resume':
      return { label: t('Resume'), primary: true };
    case 'cancel':
      return {
        label: t('Cancel run'),
        asks: {
          title: t('Cancel this run?'),
          text: t('Finished steps are kept. A request that is under way is lost, and may still be charged.'),
        },
      };
    case 'undo':
      return {
        label: t('Undo changes'),
        asks: { title: t('Undo this patch?'), text: t('Its lines are taken out, and your later edits stay.') },
      };
    default:
      return accepted
        ? { label: t('Apply changes'), primary: true }
        : {
            label: t('Apply without a pass'),
            asks: {
              title: t('Apply a patch that did not pass?'),
              text: t('It is written to the workspace as it is. You can undo it.'),
            },
          };
  }
}

/**
 * Reads the new cap, with or without its currency's sign.
 * @param {string} typed
 * @param {Graph} graph
 */
function newCap(typed, { ownCap = 0, cost: { currency } }) {
  const amount = Number(withoutSign(typed, currency));
  if (amount > ownCap && Number.isFinite(amount)) return amount;
  throw new Error(
    t('The run has reached its cap of {0}. Enter a higher amount to resume it.', money(ownCap, currency)),
  );
}

/**
 * @param {State} state
 * @param {string} action
 * @returns {Promise<Result>}
 */
async function request({ id, graph, budget }, action) {
  return call('tri_job', {
    action,
    runId: id,
    budget: action === 'resume' && graph?.ownCap ? newCap(budget, graph) : undefined,
  });
}

/**
 * @param {State} state
 * @param {string} action
 * @param {() => Promise<unknown>} reload
 */
async function act(state, action, reload) {
  Object.assign(state, { busy: true, failure: '', news: [], resumed: false });
  redraw();
  let failure = '';
  const answer = await request(state, action).catch((error) => void (failure = messageOf(error)));
  await reload().catch(() => {}); // the next poll reports it
  const { graph } = state;
  const hadEnded = graph?.status === 'done' || graph?.status === 'error';
  if (action === 'cancel' && hadEnded) failure = t('The run had already ended, so nothing was cancelled.');
  const shown = [graph?.patchNote, ...(state.evidence?.result.warnings ?? [])];
  state.news = (answer?.warnings ?? []).filter((text) => action !== 'resume' && !shown.includes(text));
  state.resumed = action === 'resume' && !failure;
  // A conflict is both the action's failure and the patch's state, and is shown once.
  const shownAsState =
    graph?.patch === 'conflict' && action === 'apply' && failure.includes(graph.patchNote?.slice(0, 80) ?? '');
  Object.assign(state, { busy: false, failure: shownAsState ? '' : failure, budget: failure ? state.budget : '' });
  if (state.failure) bringIntoView('failure');
  else if (graph && needsAttention(graph)) bringIntoView('patch');
  else bringIntoView('standing');
}

/**
 * @param {State} state
 * @param {Graph} graph
 * @param {() => Promise<unknown>} reload
 */
export function actions(state, graph, reload) {
  const oninput = (/** @type {Event} */ event) => (state.budget = inputOf(event).value);
  const off = state.busy || state.settling > 0;
  const onkeydown = (/** @type {KeyboardEvent} */ event) =>
    void (event.key === 'Enter' && !event.isComposing && !off && act(state, 'resume', reload));
  const cap = graph.ownCap && t('New cap, above {0}', money(graph.ownCap, graph.cost.currency));
  return [
    cap &&
      h('input.budget', {
        type: 'text',
        inputmode: 'decimal',
        value: state.budget,
        placeholder: cap,
        'aria-label': cap,
        oninput,
        onkeydown,
      }),
    graph.actions.map((action) => {
      const { label, primary, asks } = describe(action, Boolean(graph.appliesAccepted));
      const press = async () => (!asks || (await agrees({ ...asks, yes: label }))) && act(state, action, reload);
      return button(label, press, { key: action, off, look: primary ? 'primary' : 'normal' });
    }),
  ];
}
