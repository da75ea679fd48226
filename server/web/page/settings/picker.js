// A search over every endpoint's models, grouped by endpoint, that also takes an id as it is typed.

/** @import {Config, Endpoint, Listed, Listing} from '../lib/types.js' */
import { isOver } from '../lib/api.js';
import { afterRedraw, h, redraw } from '../lib/dom.js';
import { price } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { inputOf } from './fields.js';
import { listModels } from './probe.js';
import { nameOf } from './store.js';

/** @typedef {Listed & {endpoint: string, typed?: boolean}} Choice */

const shownOfEach = 50;

/** @type {Map<string, Listing | null>} null while the endpoint is being asked */
const listings = new Map();
let query = '';
/** The choice that the arrow keys have reached, or -1. */
let reached = -1;

/** Drops the search, and lists that a change of key or address may have made stale. */
export function resetPicker() {
  listings.clear();
  query = '';
  reached = -1;
}

/** @param {string} id */
function listingOf(id) {
  const failure = listings.get(id)?.error;
  if (!listings.has(id) || (failure && isOver(failure))) {
    listings.set(id, null);
    listModels(id).then((listing) => {
      listings.set(id, listing);
      redraw();
    });
  }
  return listings.get(id);
}

/** @param {Endpoint} endpoint */
function groupOf(endpoint) {
  const listing = listingOf(endpoint.id);
  const typed = query.trim();
  const terms = typed.toLowerCase().split(/\s+/);
  const found = (listing?.models ?? []).filter((model) =>
    terms.every((term) => `${nameOf(endpoint)} ${model.id} ${model.name ?? ''}`.toLowerCase().includes(term)),
  );
  const exact = found.filter(({ id }) => id.toLowerCase() === typed.toLowerCase());
  /** @type {Choice[]} */
  const choices = [...new Set([...exact, ...found])]
    .slice(0, shownOfEach)
    .map((model) => ({ ...model, endpoint: endpoint.id }));
  if (typed && exact.length === 0) choices.push({ id: typed, endpoint: endpoint.id, typed: true });
  return { endpoint, listing, choices, hidden: found.length - shownOfEach };
}

/** @param {Listing | null | undefined} listing */
function sourceOf(listing) {
  if (!listing) return t('Loading…');
  if (listing.source === 'endpoint') return t('its own list');
  return listing.models.length > 0 ? t('the catalogue, as its own list failed') : t('no list; type the model’s id');
}

/**
 * Until the user moves on, Enter means the very id that was typed, on the endpoint that is chosen.
 * @param {Choice[]} all
 * @param {unknown} endpoint
 */
function activeOf(all, endpoint) {
  if (reached >= 0) return reached;
  return all.findIndex(
    (choice) => choice.endpoint === endpoint && choice.id.toLowerCase() === query.trim().toLowerCase(),
  );
}

/**
 * @param {Choice[]} all
 * @param {number} active
 * @param {(choice: Choice) => void} pick
 * @param {KeyboardEvent} event
 */
function onKey(all, active, pick, event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.isComposing || !(step || event.key === 'Enter')) return;
  event.preventDefault();
  if (step) {
    reached = Math.max(0, Math.min(reached + step, all.length - 1));
    afterRedraw(`choice-${reached}`, (option) => option.scrollIntoView({ block: 'nearest' }));
  } else if (all[active]) {
    pick(all[active]);
  }
}

/**
 * @param {Config} config
 * @param {{endpoint: unknown, id: unknown}} chosen
 * @param {(choice: Choice) => void} pick
 */
export function picker(config, chosen, pick) {
  const groups = config.endpoints.map(groupOf);
  const all = groups.flatMap((group) => group.choices);
  const active = activeOf(all, chosen.endpoint);
  /** @param {Choice} choice */
  const option = (choice) => {
    const index = all.indexOf(choice);
    const selected = choice.endpoint === chosen.endpoint && choice.id === chosen.id;
    return h(
      'div.option',
      {
        id: `choice-${index}`,
        role: 'option',
        'aria-selected': selected,
        'data-active': index === active,
        onclick: () => pick(choice),
      },
      h('span', {}, choice.typed ? t('Use “{0}” as typed', choice.id) : choice.id),
      choice.prices && h('small', {}, `${price(choice.prices, 'USD')} · ${t('catalogue price')}`),
    );
  };
  const oninput = (/** @type {Event} */ event) => {
    query = inputOf(event).value;
    reached = -1;
    redraw();
  };
  return h(
    'div.field.picker',
    {},
    h('label', { for: 'search' }, t('Find a model')),
    h('input', {
      id: 'search',
      type: 'search',
      role: 'combobox',
      value: query,
      placeholder: t('Search, or type a model’s id'),
      autocomplete: 'off',
      spellcheck: 'false',
      'aria-expanded': true,
      'aria-controls': 'choices',
      'aria-autocomplete': 'list',
      'aria-activedescendant': all[active] ? `choice-${active}` : null,
      oninput,
      onkeydown: (/** @type {KeyboardEvent} */ event) => onKey(all, active, pick, event),
    }),
    h(
      'div.options',
      { id: 'choices', role: 'listbox', tabindex: -1, 'aria-label': t('Models') },
      groups.map(({ endpoint, listing, choices, hidden }) =>
        h(
          'div',
          { role: 'group', 'aria-label': nameOf(endpoint) },
          h('p.vendor', {}, h('strong', {}, nameOf(endpoint)), h('small', {}, sourceOf(listing))),
          listing?.error && h('p.hint', {}, listing.error),
          choices.map(option),
          hidden > 0 && h('p.hint', {}, t('{0} more. Type to narrow the list.', hidden)),
        ),
      ),
    ),
  );
}
