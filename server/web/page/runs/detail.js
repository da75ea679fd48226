// What a box, or a whole run, produced. All of it may be a model's words, and is shown as plain text.

/** @import {Child} from '../lib/dom.js' */
/** @import {Box, Check, Detail, Issue, ModelRequest, Result} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { cost, duration, inputTokens, joined, money, number, tokens } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { badge, facts, iconButton, loading, notice, status, table } from '../lib/parts.js';
import { diffView } from './diff.js';
import { boxName } from './graph.js';

/**
 * @param {string} title
 * @param {Child} content
 */
const part = (title, content) => h('section.part', { key: title }, h('h3', {}, title), content);

/**
 * @param {string} look
 * @param {string} text
 */
const passage = (look, text) => h(`pre.${look}`, { tabindex: 0 }, text);

/** @param {Issue} issue */
function issueView({ severity, text, file, line, quote, models, unverified, refutedBy }) {
  const standing = joined(
    models && t('Found by {0}', models.join(', ')),
    unverified && t('Its quote is not in the text, so it does not block by itself. A lone reviewer’s fail still stands'),
    refutedBy && t('Refuted as a blocker by {0}', refutedBy));
  return h('li', {}, unverified ? badge(t('unverified')) : status(severity), h('div', {},
    h('p', {}, text), file && h('code', {}, line ? `${file}:${line}` : file), quote && h('blockquote', {}, quote), standing && h('p', {}, h('small', {}, standing))));
}

/** @param {Check} check */
function checkView({ command, before, after, ms, tail }) {
  return h('div.check', {},
    h('div.row', {}, h('code', {}, `$ ${command}`),
      before !== null && badge(t('before: exit {0}', before)),
      after === null ? badge(t('not run')) : badge(t('exit {0}', after), after === 0 ? 'good' : 'bad'),
      h('small', {}, duration(ms))),
    tail && passage('output', tail));
}

/** @param {ModelRequest[]} requests */
function requestTable(requests) {
  const unknown = t('unknown');
  return table(t('Requests'), [t('Model'), t('Input'), t('Cached'), t('Output'), t('Time'), t('Cost')], requests.map((one) => [
    [one.modelId, ' ', one.failure ? badge(word(one.failure), 'bad') : !one.usage && badge(word(one.state))],
    one.usage ? number(inputTokens(one.usage)) : unknown,
    one.usage ? number(one.usage.cacheRead) : unknown,
    one.usage ? number(one.usage.output) : unknown,
    duration(one.ms),
    (one.estimated && one.cost !== null ? '≈ ' : '') + money(one.cost, one.currency),
  ]));
}

/**
 * @param {Detail} detail
 * @param {string} textTitle
 * @param {{diff?: string}} [changes]
 */
function parts({ error, text, issues, checks, requests }, textTitle, changes) {
  return [
    error && notice('bad', error),
    text && part(textTitle, passage('prose', text)),
    issues?.length ? part(t('Issues'), h('ul.issues', {}, issues.map(issueView))) : null,
    checks?.length ? part(t('Commands'), checks.map(checkView)) : null,
    changes?.diff && part(t('Changes'), diffView(changes)),
    requests?.length ? part(t('Requests'), requestTable(requests)) : null,
  ];
}

/**
 * @param {Box} box
 * @param {Detail | null} detail
 * @param {() => void} close
 */
export function boxPanel(box, detail, close) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => void (event.key === 'Escape' && close());
  return h('section.panel', { id: 'detail', tabindex: -1, 'aria-label': boxName(box), onkeydown },
    h('header', {}, h('h2', {}, boxName(box)), status(box.status), iconButton('close', t('Close'), close)),
    facts([
      [t('Model'), box.model], [t('Time'), duration(box.ms)], [t('Requests'), box.model && number(box.calls)],
      [t('Tokens'), box.model && tokens(box.usage)], [t('Cost'), box.model && cost(box.cost)],
    ]),
    detail ? parts(detail, t('Report'), detail) : loading(''));
}

/** @param {Result} result */
export function resultPanel(result) {
  const { checks, changes } = result.result ?? result;
  const content = parts({ text: result.product ?? result.output, issues: result.issues, checks }, t('Text'), changes);
  return content.some(Boolean) && h('section.panel', { id: 'result' },
    h('header', {}, h('h2', {}, t('Result')), changes?.diff && (changes.applied ? badge(t('applied'), 'good') : badge(t('not applied')))),
    content);
}
