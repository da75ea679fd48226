/** @import {Child} from '../lib/dom.js' */
/** @import {Phrase} from '../lib/i18n.js' */
/** @import {Config, Screen} from '../lib/types.js' */
/** @import {Card} from './form.js' */
import { watch } from '../lib/api.js';
import { agrees } from '../lib/confirm.js';
import { h, redraw } from '../lib/dom.js';
import { t } from '../lib/i18n.js';
import { icon } from '../lib/icons.js';
import { button, heading, loading, notice, notices, trouble } from '../lib/parts.js';
import { cardView } from './card.js';
import { draftOf, dropOldNotes, forget, notesOn, unsaved } from './draft.js';
import { asText, discarding, reveal } from './form.js';
import { reload, store } from './store.js';
import { withLabels } from './wording.js';

/**
 * @typedef {object} Content
 * @property {Card[]} cards
 * @property {Card | false} [fresh] the card that adds an entry
 * @property {Child} [above]
 * @property {Child} [none] what stands in for no cards
 */

/**
 * Makes a screen of cards.
 * @param {{name: string, title: Phrase, lead: Phrase}} about
 * @param {(config: Config) => Content} contentOf
 * @returns {Screen}
 */
export function settingsScreen({ name, title, lead }, contentOf) {
  return {
    title: () => t(title),
    enter(signal) {
      dropOldNotes();
      // Only a problem is read again unasked, so that its message ends when it does and no form moves under the user's
      // hands.
      watch(signal, { problem: '' }, async () => {
        if (store.problem) await reload();
        return 1000;
      });
      reload();
    },
    view() {
      const { config, problem } = store;
      const stale = trouble(problem, button(t('Try again'), reload));
      if (!config) return [heading(t(title), t(lead)), stale || loading('')];
      const { cards, fresh, above, none } = contentOf(config);
      const adding = fresh && draftOf(fresh.key).open;
      return [
        heading(
          t(title),
          t(lead),
          fresh && button([icon('add'), fresh.title], () => reveal(fresh.key), { id: 'add', look: 'primary' }),
        ),
        stale,
        notices(notesOn(draftOf(name))),
        orphans(name, cards),
        above,
        adding && cardView(fresh),
        cards.length > 1 && foldAll(cards),
        cards.length > 0 ? h('div.cards', {}, cards.map(cardView)) : !adding && none,
        config.models.length > 0 && warnings(config.warnings),
        h(
          'p.path',
          {},
          t('Settings are kept in {0}. A change applies to the next call of any running server.', config.path),
        ),
      ];
    },
  };
}

/** @param {Card[]} cards */
function foldAll(cards) {
  const setAll = (/** @type {boolean} */ open) => () => {
    for (const card of cards) draftOf(card.key).open = open;
    redraw();
  };
  return h(
    'div.row.folding',
    {},
    button(t('Expand all'), setAll(true), { look: 'quiet' }),
    button(t('Collapse all'), setAll(false), { look: 'quiet' }),
  );
}

/** @param {string[]} all */
function warnings(all) {
  return (
    all.length > 0 &&
    h(
      'details.warnings',
      { open: true },
      h('summary', {}, t('Warnings about this config ({0})', all.length)),
      h(
        'ul',
        {},
        all.map((text) => h('li', {}, withLabels(text))),
      ),
    )
  );
}

/**
 * Shows the edits of an entry that was removed elsewhere, so that they can be copied.
 * @param {string} name
 * @param {Card[]} cards
 */
function orphans(name, cards) {
  return unsaved(name)
    .filter((key) => key !== `${name}:` && !cards.some((card) => card.key === key))
    .map((key) => {
      const edits = [...draftOf(key).edits]
        .filter(([path]) => path !== 'apiKey')
        .map(([path, raw]) => `${path}: ${asText(raw)}`);
      const title = key.slice(name.length + 1);
      return notice(
        'warn',
        h('p', {}, t('“{0}” was removed elsewhere. These edits to it were not saved:', title)),
        h('pre', {}, edits.join('\n')),
        button(t('Discard'), async () => (await agrees(discarding(title))) && forget(key)),
      );
    });
}

/**
 * @param {string} screen
 * @param {string} label
 * @param {string[]} cards to unfold there
 */
export function linkTo(screen, label, ...cards) {
  const unfold = () => {
    for (const card of cards) draftOf(`${screen}:${card}`).open = true;
  };
  return h('a.button.primary', { href: `#/${screen}`, onclick: unfold }, label);
}
