/** @import {Icon} from './lib/icons.js' */
/** @import {Screen} from './lib/types.js' */
import { address } from './lib/address.js';
import { answerQuestion, questionView } from './lib/confirm.js';
import { afterRedraw, h, mount, redraw } from './lib/dom.js';
import { actOncePerGesture } from './lib/gestures.js';
import { chooseLanguage, language, t } from './lib/i18n.js';
import { icon } from './lib/icons.js';
import { button, iconButton } from './lib/parts.js';
import { arrive, keepPlaces } from './lib/place.js';
import { runList } from './runs/list.js';
import { runScreen } from './runs/run.js';
import { spend } from './runs/spend.js';
import { unsaved } from './settings/draft.js';
import { endpoints } from './settings/endpoints.js';
import { layers } from './settings/layers.js';
import { limits } from './settings/limits.js';
import { models } from './settings/models.js';
import { projects } from './settings/projects.js';
import { roles } from './settings/roles.js';
import { reload, store } from './settings/store.js';

/** @type {Record<string, Screen>} */
const screens = { runs: runList, spend, endpoints, models, pipeline: layers, roles, projects, limits };

let current = { name: 'runs', screen: runList, visit: new AbortController(), visits: 0 };

function route() {
  const { screen: wanted, id } = address();
  const home = store.config?.models.length ? 'runs' : 'endpoints';
  const name = Object.hasOwn(screens, wanted) ? wanted : home;
  current.visit.abort();
  current = {
    name,
    screen: name === 'runs' && id ? runScreen : screens[name],
    visit: new AbortController(),
    visits: current.visits + 1,
  };
  current.screen.enter(current.visit.signal, id);
}

/** @param {Icon} name */
function link(name) {
  return h(
    'a',
    { href: `#/${name}`, 'aria-current': name === current.name ? 'page' : null },
    icon(name),
    screens[name].title(),
    unsaved(name).length > 0 && h('span.dot', { role: 'img', 'aria-label': t('Unsaved'), title: t('Unsaved') }),
  );
}

function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem('theme') ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem('theme');
  else localStorage.setItem('theme', next);
  redraw();
}

function switches() {
  const other = language() === 'zh' ? 'en' : 'zh';
  const switchLanguage = () => {
    chooseLanguage(other);
    redraw();
  };
  return h(
    'div.switches',
    {},
    button(other === 'zh' ? '中文' : 'English', switchLanguage, { look: 'quiet', lang: other }),
    iconButton('theme', t('Switch between light and dark'), switchTheme),
  );
}

function app() {
  document.title = `${current.screen.title()} · triad`;
  document.documentElement.lang = language() === 'zh' ? 'zh-CN' : 'en';
  document.documentElement.style.colorScheme = localStorage.getItem('theme') ?? '';
  return [
    button(t('Skip to content'), () => afterRedraw('title'), { look: 'skip' }),
    h(
      'aside.side',
      {},
      h('div.brand', {}, h('img', { src: '/icon.svg', alt: '', width: 26, height: 26 }), 'triad'),
      h(
        'nav',
        { 'aria-label': t('Sections') },
        h('p', {}, t('Activity')),
        link('runs'),
        link('spend'),
        h('p', {}, t('Settings')),
        link('endpoints'),
        link('models'),
        link('pipeline'),
        link('roles'),
        link('projects'),
        link('limits'),
      ),
      switches(),
    ),
    h('main', { key: current.visits }, current.screen.view()),
    questionView(),
  ];
}

addEventListener('hashchange', () => {
  answerQuestion(false);
  route();
  arrive(current.visit.signal);
});
addEventListener('beforeunload', (event) => {
  if (unsaved().length > 0) event.preventDefault();
});
addEventListener('focus', reload);

actOncePerGesture();
keepPlaces();
await reload();
route();
mount(app);
