// What the hooks of all Node runners use: the log that log.go reads, and the lists that selection.go writes.
'use strict';
const { existsSync, openSync, readFileSync, realpathSync, statSync, writeSync } = require('fs');
const path = require('path');

const INSIDE = 'TRIAD_INSIDE_TEST';
// These are kept because tests replace them with mocks.
const { stringify } = JSON;
const { now } = Date;

/** @typedef {(request: string, loaded: any) => any} ModuleWatcher It may return what to load in the module's place. */
/** @typedef {{runner?: string, file?: string, name?: string, status?: string, output?: string, retried?: boolean}} Entry */
/** @typedef {{file: string, name: string, added: boolean}} Target */
/** @typedef {(entry: Entry) => void} Log */

/**
 * Opens the log of one run.
 * @param {string} runner
 * @returns {Log}
 */
function begin(runner) {
  /** @type {number} */
  let file;
  /** @type {Log} */
  const log = ({ output = '', ...entry }) => {
    try {
      file = file || openSync(path.join(__dirname, '..', 'logs', `${now()}000000-${process.pid}.log`), 'a');
      writeSync(
        file,
        `${stringify({ ...entry, output: output.length > 16000 ? `${output.slice(0, 8000)}\n...\n${output.slice(-8000)}` : output })}\n`,
      );
    } catch {
      // The tests go on without a log.
    }
  };
  log({ runner });
  return log;
}

/**
 * Opens the log of a process that runs tests. A runner that one of them starts is not logged.
 * @param {string} runner
 */
function beginTests(runner) {
  process.env[INSIDE] = '1';
  return begin(runner);
}

/**
 * Returns the runner that a test file imports, if any.
 * @param {string} file
 */
function importedRunner(file) {
  const text = statSync(file).isFile() ? readFileSync(file, 'utf8') : '';
  const [, named] = /(?:from|require\()\s*['"](node:test|vitest|@jest\/globals)['"]/.exec(text) || [];
  return named || '';
}

/**
 * Returns a runner's share of the tests that triad asks for, or nothing if it asks for all. See selection.go.
 * @param {string} module is what the runner's test files may import.
 * @param {string} name is the file that lists them.
 * @returns {Target[] | undefined}
 */
function selection(module, name = 'selection.json') {
  const list = path.join(__dirname, '..', name);
  if (!existsSync(list)) return undefined;
  /** @type {Target[]} */
  const targets = JSON.parse(readFileSync(list, 'utf8'));
  const scripts = targets.filter(({ file }) => /\.[cm]?[jt]sx?$/.test(file) && existsSync(file));
  const own = new Set(filesOf(scripts).filter((file) => ['', module].includes(importedRunner(file))));
  return scripts.filter(({ file }) => own.has(file));
}

/**
 * Returns the tests that a runner must leave out, or nothing if there is no such list.
 * @param {string} module
 */
const exceptions = (module) => selection(module, 'exceptions.json');

const runsOnlySome = () => Boolean(selection('') || exceptions(''));

/** @param {Target[]} targets */
const filesOf = (targets) => [...new Set(targets.map(({ file }) => file))];

/**
 * Tells whether files must run that the command may not name. The command's own filters are then dropped.
 * @param {Target[]} targets
 */
const adds = (targets) => targets.some(({ added }) => added);

/** @param {Target} target */
const isBelowHere = ({ file }) => file.startsWith(path.join(process.cwd(), path.sep));

/**
 * Returns a pattern for each part of the targets' names. There are none if a whole file must run.
 * @param {Target[]} targets
 * @param {number} from is the first part that counts: 0 for all, -1 for the last alone.
 */
function titlePatterns(targets, from) {
  const titles = targets.every(({ name }) => name) ? targets.flatMap(({ name }) => name.split(' > ').slice(from)) : [];
  return [...new Set(titles)].map((title) => `${title.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')}$`);
}

/**
 * Returns a pattern for the names that the command's own pattern matches, less those of the targets.
 * @param {Target[]} targets
 * @param {string} own
 */
function patternWithout(targets, own = '') {
  const titles = titlePatterns(
    targets.filter(({ name }) => name),
    -1,
  );
  return `^${titles.map((title) => `(?!(.* )?${title})`).join('')}.*?(${own})`;
}

/**
 * Has a function called in the place of a method, with the method bound as its first argument.
 * @param {any} owner
 * @param {string} method
 * @param {(this: any, original: (...args: any[]) => any, ...args: any[]) => any} wrapper
 */
function around(owner, method, wrapper) {
  const original = owner[method];
  /** @type {(this: any, ...args: any[]) => any} */
  const value = function (...args) {
    return wrapper.call(this, original.bind(this), ...args);
  };
  return Object.defineProperty(owner, method, { value, writable: true, configurable: true });
}

/** @param {string} stack */
const ownFrames = (stack) => stack.replace(/^ +at .*(node_modules|\bnode:|<anonymous>\)$).*\n?/gm, '');

/** Returns the real path of the program that Node runs, if there is one. */
function program() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

module.exports = {
  INSIDE,
  adds,
  around,
  begin,
  beginTests,
  exceptions,
  filesOf,
  importedRunner,
  isBelowHere,
  ownFrames,
  patternWithout,
  program,
  runsOnlySome,
  selection,
  titlePatterns,
};
