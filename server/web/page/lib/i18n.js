import { phrases, words } from './zh.js';

/** @typedef {keyof typeof phrases} Phrase The type checker refuses a phrase that has no Chinese. */

let configured = 'auto';

/** The page's switch wins, then settings.language, then the browser. */
export function language() {
  const wanted = localStorage.getItem('language') ?? (configured === 'auto' ? navigator.language : configured);
  return wanted.startsWith('zh') ? 'zh' : 'en';
}

/** @param {string} setting */
export function followSetting(setting) {
  configured = setting;
}

/** @param {'en' | 'zh' | null} chosen null goes back to the setting */
export function chooseLanguage(chosen) {
  if (chosen) localStorage.setItem('language', chosen);
  else localStorage.removeItem('language');
}

/**
 * @param {Phrase} phrase in English, with {0}, {1}… for the values
 * @param {(string | number)[]} values
 */
export function t(phrase, ...values) {
  return (language() === 'zh' ? phrases[phrase] : phrase).replace(/\{(\d)\}/g, (_, i) => String(values[i]));
}

/**
 * Names one of the engine's statuses, kinds or roles. One that is not known stands as it is.
 * @param {string} name
 */
export function word(name) {
  return language() === 'zh' && Object.hasOwn(words, name) ? words[name] : name.replaceAll('_', ' ');
}
