// Tests of a connection. A list of models may be served without a key, so only a reply proves one.

/** @import {Note} from '../lib/parts.js' */
/** @import {Health, Listing, Problem} from '../lib/types.js' */
import { call, messageOf } from '../lib/api.js';
import { duration } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { attempt, draftOf } from './draft.js';
import { save } from './form.js';
import { store } from './store.js';

/**
 * @param {string} id of an endpoint
 * @returns {Promise<Listing>}
 */
export async function listModels(id) {
  try {
    /** @type {{endpoints: Listing[]}} */
    const { endpoints } = await call('tri_config', { action: 'list-models', id });
    return endpoints[0];
  } catch (error) {
    return { source: '', error: messageOf(error), models: [] };
  }
}

/**
 * @param {string} model
 * @returns {Promise<Note[]>}
 */
export async function probeModel(model) {
  /** @type {{models?: Health[], error?: Problem}} */
  const { models, error } = await call('tri_doctor', { model });
  const health = models?.[0];
  if (!health?.ok) return [{ tone: 'bad', text: t('{0} did not answer: {1}', model, health?.error ?? error?.message ?? '') }];
  /** @type {Note} */
  const answered = { tone: 'good', text: t('{0} answered in {1}.', model, duration(health.ms)) };
  return health.degraded.length > 0 ? [answered, { tone: 'info', text: t('It needed adjustments: {0}', health.degraded.join(', ')) }] : [answered];
}

/**
 * Asks for the endpoint's list and, if it has models, for one word from the cheapest.
 * @param {string} id
 * @returns {Promise<Note[]>}
 */
export async function probeEndpoint(id) {
  const [cheapest] = (store.config?.models ?? []).filter((model) => model.endpoint === id)
    .sort((a, b) => (a.prices.output ?? Number.MAX_VALUE) - (b.prices.output ?? Number.MAX_VALUE));
  const [listing, reply] = await Promise.all([listModels(id), cheapest ? probeModel(cheapest.id) : []]);
  if (listing.source !== 'endpoint') {
    return [...reply, { tone: reply[0]?.tone === 'good' ? 'info' : 'bad', text: t('Its list of models could not be read: {0}', listing.error ?? '') }];
  }
  const listed = t('Reached the endpoint. Models on its list: {0}.', listing.models.length);
  if (cheapest) return [...reply, { tone: 'info', text: listed }];
  return [{ tone: 'good', text: listed }, { tone: 'info', text: t('Add a model and test again: only a reply proves the key.') }];
}

/**
 * Tests an entry as it is saved, after saving what has been typed.
 * @param {import('./form.js').Card} card
 * @param {string} id empty for a new entry
 * @param {(id: string) => Promise<Note[]>} probe
 */
export async function saveAndProbe(card, id, probe) {
  const dirty = Boolean(card.fresh) || draftOf(card.key).edits.size > 0;
  const savedId = dirty ? await save(card) : id;
  if (!savedId) return;
  const draft = draftOf(card.fresh ? card.key + savedId : card.key);
  const kept = dirty ? draft.notes.filter((note) => note.tone === 'info') : [];
  await attempt(draft, async () => {
    draft.notes = [{ tone: 'info', text: t('Testing…') }];
    draft.notes = [...await probe(savedId).finally(() => (draft.notes = [])), ...kept];
  });
}
