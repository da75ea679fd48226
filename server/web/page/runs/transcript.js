// What an agent said and did, turn by turn.

/** @import {Call, Turn} from '../lib/types.js' */
import { h } from '../lib/dom.js';
import { duration, joined } from '../lib/format.js';
import { t } from '../lib/i18n.js';
import { badge, notice, passage } from '../lib/parts.js';

/**
 * Arguments that are no JSON object are shown as the model wrote them.
 * @param {string} json
 * @returns {[string, string][]}
 */
function argumentsOf(json) {
  try {
    const given = JSON.parse(json);
    if (given?.constructor === Object)
      return Object.entries(given).map(([name, value]) => [
        name,
        typeof value === 'string' ? value : JSON.stringify(value),
      ]);
  } catch {
    /* see above */
  }
  return json ? [[t('Arguments'), json]] : [];
}

/** @param {Call} call */
function callView({ name, arguments: json, result, failed }) {
  const given = argumentsOf(json);
  const [, subject = ''] = given.find(([key]) => key === 'path') ?? given[0] ?? [];
  const parts = result ? [...given, [t('Result'), result]] : given;
  return h(
    'details.call',
    { open: failed },
    h(
      'summary',
      {},
      h('code', {}, name || t('a call in the text')),
      ' ',
      subject.slice(0, 80),
      ' ',
      failed && badge(t('refused'), 'bad'),
    ),
    h(
      'dl.part',
      {},
      parts.map(([key, value]) => [h('dt', {}, key), h('dd', {}, passage('output', value))]),
    ),
  );
}

/** @param {Turn[]} turns */
export function transcript(turns) {
  return h(
    'ol.turns',
    {},
    turns.map((turn, i) =>
      h(
        'li',
        {},
        h(
          'small',
          {},
          joined(t('Turn {0}', i + 1), turn.modelId, duration(turn.ms), turn.cutOff && t('cut off at the output cap')),
        ),
        turn.text && passage('prose', turn.text),
        turn.rejected && notice('warn', turn.rejected),
        turn.calls?.map(callView),
      ),
    ),
  );
}
