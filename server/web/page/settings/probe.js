// Tests of a connection. A list of models may be served without a key, so only a reply proves one.

/** @import {Note} from '../lib/parts.js' */
/** @import {Health, Listing, Problem} from '../lib/types.js' */
import { call, messageOf } from '../lib/api.js';
import { redraw } from '../lib/dom.js';
import { duration } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { draftOf, report } from './draft.js';
import { save } from './form.js';
import { store } from './store.js';

/**
 * @param {string} id of an endpoint
 * @param {AbortSignal} [signal]
 * @returns {Promise<Listing>}
 */
export async function listModels(id, signal) {
  try {
    /** @type {{endpoints: Listing[]}} */
    const { endpoints } = await call('tri_config', { action: 'list-models', id }, { signal });
    return endpoints[0];
  } catch (error) {
    return { source: '', error: messageOf(error), models: [] };
  }
}

/**
 * @param {string} model
 * @param {AbortSignal} signal
 * @returns {Promise<Note[]>}
 */
export async function probeModel(model, signal) {
  /** @type {{models?: Health[], error?: Problem}} */
  const { models, error } = await call('tri_doctor', { model }, { signal });
  const health = models?.[0];
  if (!health?.ok)
    return [{ tone: 'bad', text: t('{0} did not answer: {1}', model, health?.error ?? error?.message ?? '') }];
  /** @type {Note} */
  const answered = { tone: 'good', text: t('{0} answered in {1}.', model, duration(health.ms)) };
  return health.degraded.length > 0
    ? [answered, { tone: 'info', text: t('It needed adjustments: {0}', health.degraded.join(', ')) }]
    : [answered];
}

/**
 * Asks for the endpoint's list and, if it has models, for one word from the cheapest.
 * @param {string} id
 * @param {AbortSignal} signal
 * @returns {Promise<Note[]>}
 */
export async function probeEndpoint(id, signal) {
  const [cheapest] = (store.config?.models ?? [])
    .filter((model) => model.endpoint === id)
    .sort((a, b) => (a.prices.output ?? Number.MAX_VALUE) - (b.prices.output ?? Number.MAX_VALUE));
  const [listing, reply] = await Promise.all([listModels(id, signal), cheapest ? probeModel(cheapest.id, signal) : []]);
  if (listing.source !== 'endpoint') {
    /** @type {Note[]} */
    const standIn =
      listing.models.length > 0
        ? [{ tone: 'info', text: t('The catalogue stands in for the list, with {0} models.', listing.models.length) }]
        : [];
    return [
      ...reply,
      {
        tone: reply[0]?.tone === 'good' ? 'info' : 'bad',
        text: t('Its list of models could not be read: {0}', listing.error ?? ''),
      },
      ...standIn,
    ];
  }
  const listed = t('Reached the endpoint. Models on its list: {0}.', listing.models.length);
  if (cheapest) return [...reply, { tone: 'info', text: listed }];
  return [
    { tone: 'good', text: listed },
    { tone: 'info', text: t('Add a model and test again: only a reply proves the key.') },
  ];
}

/**
 * Tests an entry as it is saved, after saving what has been typed. The card stays free meanwhile, since an
 * endpoint may never answer.
 * @param {import('./form.js').Card} card
 * @param {string} id empty for a new entry
 * @param {(id: string, signal: AbortSignal) => Promise<Note[]>} probe
 */
export async function saveAndProbe(card, id, probe) {
  const dirty = Boolean(card.fresh) || draftOf(card.key).edits.size > 0;
  const savedId = dirty ? await save(card) : id;
  if (!savedId) return;
  const draft = draftOf(card.fresh ? card.key + savedId : card.key);
  const kept = dirty ? draft.notes.filter((note) => note.tone !== 'good') : [];
  const test = new AbortController();
  test.signal.onabort = () => {
    draft.test = null;
    redraw();
  };
  Object.assign(draft, { test, notes: [] });
  redraw();
  /** @type {Note[]} */
  const notes = await probe(savedId, test.signal).catch((error) => [{ tone: 'bad', text: messageOf(error) }]);
  if (test.signal.aborted) return;
  draft.test = null;
  report(draft, [...notes, ...kept]);
}
