// What one box produced. All of it may be a model's words, and is shown as plain text.

/** @import {Box, BoxContent, ModelRequest} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { cost, duration, inputTokens, money, number, tokens } from '../lib/format.js';
import { t, word } from '../lib/i18n.js';
import { badge, facts, iconButton, loading, notice, part, passage, runLink, status, table } from '../lib/parts.js';
import { checkList } from './commands.js';
import { diffView } from './diff.js';
import { issueList } from './findings.js';
import { boxName } from './graph.js';
import { filesOfPatch } from './patch.js';
import { inWords } from './proof.js';
import { transcript } from './transcript.js';

/** @param {ModelRequest[]} requests */
function requestTable(requests) {
  const unknown = t('unknown');
  return table(
    t('Requests'),
    [t('Model'), t('Input'), t('Cached'), t('Output'), t('Time'), t('Cost')],
    requests.map((one) => [
      [one.modelId, ' ', one.failure ? badge(word(one.failure), 'bad') : !one.usage && badge(word(one.state))],
      one.usage ? number(inputTokens(one.usage)) : unknown,
      one.usage ? number(one.usage.cacheRead) : unknown,
      one.usage ? number(one.usage.output) : unknown,
      duration(one.ms),
      (one.estimated && one.cost !== null ? '≈ ' : '') + money(one.cost, one.currency),
    ]),
  );
}

/**
 * @param {Box} box
 * @param {BoxContent} content
 */
function parts(box, { detail, outputs, turns }) {
  const { error, text, issues, checks, diff, requests } = detail;
  // A lone answer is the report, and needs no second showing.
  const words = (answer = '') =>
    (['review', 'reviewer', 'verifier', 'judge', 'route'].includes(box.kind) ? inWords(answer) : answer).trim();
  const report = words(text);
  const saysMore = turns.length > 1 || turns.some((turn) => turn.calls || !['', report].includes(words(turn.text)));
  return [
    error && notice('bad', error),
    part(t('Report'), report && passage('prose', report)),
    part(t('Issues'), issueList(issues)),
    part(t('Commands'), checkList(checks, outputs)),
    part(t('Transcript'), saysMore && transcript(turns.map((turn) => ({ ...turn, text: words(turn.text) })))),
    part(t('Changes'), diff && diffView(detail, () => ({ id: 'detail', files: filesOfPatch(diff), remarks: [] }))),
    part(t('Requests'), requests && requestTable(requests)),
  ];
}

/**
 * @param {Box} box
 * @param {BoxContent | null} content
 * @param {() => void} close
 */
export function boxPanel(box, content, close) {
  const onkeydown = (/** @type {KeyboardEvent} */ event) => void (event.key === 'Escape' && close());
  return h(
    'section.panel',
    { id: 'detail', tabindex: -1, 'aria-label': boxName(box), onkeydown },
    h('header', {}, h('h2', {}, boxName(box)), status(box.status), iconButton('close', t('Close'), close)),
    facts([
      [t('Model'), box.model],
      [t('Time'), duration(box.ms)],
      [t('Requests'), box.model && number(box.calls)],
      [t('Tokens'), box.model && tokens(box.usage)],
      [t('Cost'), (box.model || box.runId) && cost(box.cost)],
      [t('Its own run'), box.runId && runLink(box.runId, box.runId)],
    ]),
    content ? parts(box, content) : loading(''),
  );
}
