/** @import {Child, Props} from './dom.js' */
/** @import {Icon} from './icons.js' */
import { flatten, h } from './dom.js';
import { t, word } from './i18n.js';
import { icon } from './icons.js';

/**
 * @typedef {'good' | 'bad' | 'warn' | 'info'} Tone
 * @typedef {{tone: Tone, text: string}} Note
 */

const tones = {
  good: ['pass', 'passed', 'accepted', 'clean', 'ok', 'joined'],
  bad: ['fail', 'failed', 'rejected', 'error', 'findings', 'blocker', 'major'],
  warn: [
    'paused',
    'interrupted',
    'inconclusive',
    'unproven',
    'unreviewed',
    'blocked',
    'needs_decision',
    'cut_off',
    'empty',
    'stopped',
    'clash',
  ],
  live: ['running'],
};

/**
 * Only a check's pass is green: `done` says that work ended, not that it is right.
 * @param {string} status
 */
export const toneOf = (status) => Object.entries(tones).find(([, all]) => all.includes(status))?.[0] ?? 'plain';

/**
 * @param {string} text
 * @param {string} tone
 */
export const badge = (text, tone = 'plain') => h(`span.badge.${tone}`, {}, text);

/** @param {string} name */
export const status = (name) => badge(word(name), toneOf(name));

/**
 * A button that is off stays focusable, so that the keyboard does not lose its place.
 * @param {Child} label
 * @param {() => unknown} act
 * @param {{look?: string, off?: boolean} & Props} options
 */
export function button(label, act, { look = 'normal', off = false, ...props } = {}) {
  return h(
    `button.button.${look}`,
    { type: 'button', 'aria-disabled': off, onclick: () => void (off || act()), ...props },
    label,
  );
}

/**
 * @param {Icon} name
 * @param {string} label
 * @param {() => unknown} act
 */
export const iconButton = (name, label, act, off = false) =>
  button(icon(name), act, { look: 'quiet.square', off, title: label, 'aria-label': label });

/**
 * @param {Tone} tone
 * @param {Child[]} content
 */
export function notice(tone, ...content) {
  return h(`div.notice.${tone}`, { role: tone === 'bad' ? 'alert' : 'status' }, icon(tone), h('div', {}, content));
}

/**
 * Says why the page is out of date, wherever the user has scrolled to.
 * @param {string} problem
 * @param {Child[]} more
 */
export const trouble = (problem, ...more) => problem && h('div.trouble', {}, notice('bad', h('p', {}, problem), more));

/** @param {Note[]} all */
export const notices = (all) => all.map((note) => notice(note.tone, note.text));

/**
 * @param {string} title
 * @param {Child} lead
 * @param {Child[]} tools
 */
export function heading(title, lead, ...tools) {
  return h(
    'header.heading',
    {},
    h('div', {}, h('h1', { id: 'title', tabindex: -1 }, title), h('p.lead', {}, lead)),
    h('div.row', {}, tools),
  );
}

/**
 * @param {Icon} name
 * @param {string} title
 * @param {string} advice
 * @param {Child[]} more
 */
export const empty = (name, title, advice, ...more) =>
  h('div.empty', {}, icon(name), h('h2', {}, title), h('p', {}, advice), more);

/** @param {string} problem stands in for the wait once there is one */
export const loading = (problem) =>
  problem ? notice('bad', problem) : h('p.loading', { role: 'status' }, t('Loading…'));

/** @param {[string, Child][]} pairs */
export const facts = (pairs) =>
  h(
    'dl.facts',
    {},
    pairs.map(([name, value]) => value && h('div', {}, h('dt', {}, name), h('dd', {}, value))),
  );

/**
 * The first column is text, and the others are figures.
 * @param {string} label
 * @param {string[]} columns
 * @param {Child[][]} rows
 */
export function table(label, columns, rows) {
  return h(
    'div.scroll',
    { tabindex: 0, role: 'group', 'aria-label': label },
    h(
      'table',
      {},
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          columns.map((name) => h('th', { scope: 'col' }, name)),
        ),
      ),
      h(
        'tbody',
        {},
        rows.map((row) =>
          h(
            'tr',
            {},
            row.map((cell) => h('td', {}, cell)),
          ),
        ),
      ),
    ),
  );
}

/**
 * A panel, like a part, is left out when it has no content.
 * @param {string} id
 * @param {string} title
 * @param {Child[]} content
 */
export const panel = (id, title, ...content) =>
  flatten(content).length > 0 && h('section.panel', { id }, h('header', {}, h('h2', {}, title)), content);

/**
 * @param {string} title
 * @param {Child} content
 */
export const part = (title, content) =>
  flatten(content).length > 0 && h('section.part', { key: title }, h('h3', {}, title), content);

/**
 * @param {Child[]} items
 * @returns {Child}
 */
export const list = (items) =>
  items.length > 0 &&
  h(
    'ul.issues',
    {},
    items.map((item) => h('li', {}, item)),
  );

/**
 * @param {string} runId
 * @param {string} label
 */
export const runLink = (runId, label) => h('a.link', { href: `#/runs/${runId}` }, label);

/**
 * @param {'prose' | 'output'} look
 * @param {string} text
 */
export const passage = (look, text) => h(`pre.${look}`, { tabindex: 0 }, text);
