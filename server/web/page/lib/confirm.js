/** @import {Child} from './dom.js' */
import { afterRedraw, h, redraw } from './dom.js';
import { t } from './i18n.js';
import { button } from './parts.js';

/**
 * @typedef {{title: string, text: Child, yes: string, other?: string}} Question `yes` and `other` label the ways to go
 *   on.
 */

/** @type {(Question & {answer: (agreed: boolean | 'other') => void}) | null} */
let asked = null;

/**
 * Asks before something is lost or overwritten. The keyboard starts on the harmless answer.
 * @param {Question} question
 * @returns {Promise<boolean | 'other'>}
 */
export function agrees(question) {
  if (asked) return Promise.resolve(false);
  return new Promise((resolve) => {
    asked = { ...question, answer: resolve };
    afterRedraw('question', (dialog) => /** @type {HTMLDialogElement} */ (dialog).showModal());
  });
}

/** @param {boolean | 'other'} agreed */
export function answerQuestion(agreed) {
  /** @type {HTMLDialogElement | null} */ (document.querySelector('dialog'))?.close(); // which gives the focus back
  asked?.answer(agreed);
  asked = null;
  redraw();
}

export function questionView() {
  return (
    asked &&
    h(
      'dialog',
      {
        id: 'question',
        role: 'alertdialog',
        'aria-labelledby': 'question-title',
        'aria-describedby': 'question-text',
        oncancel: () => answerQuestion(false),
      },
      h('h2', { id: 'question-title' }, asked.title),
      h('div', { id: 'question-text' }, asked.text),
      h(
        'div.row',
        {},
        button(t('Go back'), () => answerQuestion(false), { autofocus: true }),
        asked.other && button(asked.other, () => answerQuestion('other')),
        button(asked.yes, () => answerQuestion(true), { look: 'danger' }),
      ),
    )
  );
}
