import { h } from './dom.js';

const shapes = {
  runs: 'M2 10h3.5l2.5-6 4 12 2.5-6H18',
  spend: 'M4 16v-5M10 16V4M16 16V8',
  endpoints: 'M7 2.5V6M13 2.5V6M4.5 6h11v3a5.5 5.5 0 0 1-11 0zM10 14.5V18',
  models: 'M10 2.5l6.5 3.7v7.6L10 17.5l-6.5-3.7V6.2zM3.5 6.2 10 10l6.5-3.8M10 10v7.5',
  pipeline: 'M2.5 3.5h6v5h-6zM11.5 11.5h6v5h-6zM8.5 6h6v5.5M11.5 14h-6V8.5',
  roles: 'M10 9.5a3.2 3.2 0 1 0 0-6.4 3.2 3.2 0 0 0 0 6.4zM3.5 17c.8-3 3.3-4.5 6.5-4.5s5.7 1.5 6.5 4.5',
  projects: 'M2.5 5v10.5h15V7H9.5L8 4.5H3z',
  limits: 'M3 6h7M14 6h3M3 14h3M10 14h7M12 3.5v5M8 11.5v5',
  add: 'M10 4v12M4 10h12',
  fold: 'M7.5 5l5 5-5 5',
  back: 'M12.5 5l-5 5 5 5',
  up: 'M10 16V4M5 9l5-5 5 5',
  down: 'M10 4v12M5 11l5 5 5-5',
  close: 'M5 5l10 10M15 5 5 15',
  theme: 'M16.5 11.5a6.8 6.8 0 1 1-8-8 5.5 5.5 0 0 0 8 8z',
  good: 'M4 10.5l4 4 8-9',
  bad: 'M10 17.5a7.5 7.5 0 1 0 0-15 7.5 7.5 0 0 0 0 15zM7.5 7.5l5 5M12.5 7.5l-5 5',
  warn: 'M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.3v.1',
  info: 'M10 17.5a7.5 7.5 0 1 0 0-15 7.5 7.5 0 0 0 0 15zM10 9.5V14M10 6.5v.1',
};

/** @typedef {keyof typeof shapes} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  h('svg.icon', { viewBox: '0 0 20 20', 'aria-hidden': true }, h('path', { d: shapes[name] }));
