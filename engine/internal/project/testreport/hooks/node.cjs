// Logs how each test of node:test, jest or vitest ends, in the format that log.go reads.
// Every Node program loads this file. It listens inside the runner, so the user's reporters stay as they are.
'use strict';
const { openSync, writeSync, realpathSync } = require('fs');
const Module = require('module');
const path = require('path');
const { Readable } = require('stream');
const { fileURLToPath, pathToFileURL } = require('url');
const { inspect } = require('util');

const INSIDE = 'TRIAD_INSIDE_TEST';
const { stringify } = JSON;
const { now } = Date;

/** @typedef {{runner?: string, file?: string, name?: string, status?: string, output?: string}} Entry */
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
      writeSync(file, `${stringify({ ...entry, output: output.length > 16000 ? `${output.slice(0, 8000)}\n...\n${output.slice(-8000)}` : output })}\n`);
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
 * Describes a failure of node:test, without the frames of Node itself.
 * @param {any} error
 */
function describe(error) {
  const cause = error && error.code === 'ERR_TEST_FAILURE' ? error.cause || error.message : error;
  return (typeof cause === 'string' ? cause : inspect(cause)).replace(/^ +at .*(\bnode:|node\.cjs).*?( \{)?\n/gm, '$2');
}

/** Listens to the events of node:test in the process that runs the tests, where printed text cannot pose as one. */
function watchNodeTest() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const options = `${process.execArgv.join(' ')} ${process.env.NODE_OPTIONS}`;
  const sharesProcess = /test-isolation[= ]none/.test(options);
  // A test that a filter leaves out begins and is never reported, just like one that ends the process.
  let tracksStarts = !/--test-(name-pattern|skip-pattern|only)/.test(options);
  let log = isChild ? beginTests('node --test') : undefined;
  let isParent = false;
  let results = 0;
  let crash = '';
  /** @type {string[]} */
  const reported = [];
  /** @type {string[]} */
  const begun = [];
  /** @type {Map<string, Entry>} */
  const running = new Map();

  /**
   * @param {string} type
   * @param {any} data
   */
  function hear(type, data) {
    if (type === 'test:plan') {
      tracksStarts = tracksStarts && data.nesting > 0; // The outermost plan ends an orderly run.
      return;
    }
    const source = isChild ? process.argv[1] : data.file || process.argv[1];
    const file = source.startsWith('file:') ? fileURLToPath(source) : source;
    // Node reports each file as a test of its own, which passes when the file exits early.
    const isFile = !isChild && data.nesting === 0 && path.resolve(data.name) === file;
    isParent = isParent || (isFile && !sharesProcess);
    if (isParent) return;
    log = log || beginTests('node --test');
    const key = `${data.nesting} ${data.line} ${data.name}`;
    const names = type === 'test:dequeue' ? begun : reported;
    names.splice(data.nesting, Infinity, data.name);
    const name = names.join(' > ');
    if (type === 'test:dequeue' && !isFile && data.type !== 'suite') running.set(key, { file, name, status: 'started' });
    if (type !== 'test:pass' && type !== 'test:fail') return;
    running.delete(key);
    const { error, type: kind } = data.details || {};
    if (isFile || kind === 'suite') {
      if (error && error.failureType !== 'subtestsFailed' && !data.todo) log({ file, status: 'unbuilt', output: describe(error) });
      return;
    }
    results++;
    const skipped = [data.skip, data.todo, data.expectFailure && !error].some((mark) => mark !== undefined && mark !== false);
    log({ file, name, status: skipped ? 'skipped' : error ? 'failed' : 'passed', output: error && describe(error) });
  }

  const inherited = Object.getPrototypeOf(Readable.prototype);
  Object.defineProperty(Readable.prototype, 'emit', {
    configurable: true,
    writable: true,
    /** @param {any[]} args */
    value: function emit(...args) {
      if (typeof args[0] === 'string' && args[0].startsWith('test:') && this.constructor.name === 'TestsStream' && /:(enqueue|dequeue|start|pass|fail|plan)$/.test(args[0])) {
        try {
          if (args[0] !== 'test:enqueue' || (!isChild && !log)) hear(args[0], args[1]);
        } catch {
          // An event of an unknown shape must not stop the run.
        }
      }
      return inherited.emit.apply(this, args);
    },
  });
  if (isChild) process.on('uncaughtExceptionMonitor', (error) => (crash = crash || describe(error)));
  process.on('exit', (code) => {
    if (!log) return;
    if (tracksStarts) running.forEach((entry) => log?.(entry));
    if (isChild && code && results + running.size === 0) log({ file: process.argv[1], status: 'unbuilt', output: crash || `The file ended with status ${code}.` });
  });
}

/** Listens where jest adds each file's results to its total, which no option or reporter changes. */
function watchJest() {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  /** @type {Log | undefined} */
  let log;
  /** @param {any} result */
  const record = ({ testFilePath: file, testResults, testExecError, failureMessage }) => {
    if (testExecError) log?.({ file, status: 'unbuilt', output: failureMessage || testExecError.message });
    for (const { ancestorTitles, title, status, failureMessages, failing } of testResults) {
      const ran = status === 'failed' || (status === 'passed' && !failing);
      const output = failureMessages.join('\n').replace(/^ +at .*(node_modules|\bnode:|<anonymous>\)$).*\n?/gm, '');
      log?.({ file, name: [...ancestorTitles, title].join(' > '), status: ran ? status : 'skipped', output });
    }
  };
  /** @param {any[]} args */
  loader._load = function _load(...args) {
    if (args[0] === '@jest/core' && !log && !process.env[INSIDE]) log = beginTests('jest');
    const loaded = load.apply(this, args);
    if (args[0] !== '@jest/test-result' || !log) return loaded;
    /** @type {(total: any, result: any) => any} */
    const addResult = (total, result) => (record(result), loaded.addResult(total, result));
    return Object.create(loaded, { addResult: { value: addResult } });
  };
}

/**
 * Reads vitest's own state as it exits. The class that orders the test files is the public way to that state.
 * @param {string} folder holds the vitest package.
 */
function watchVitest(folder) {
  const log = beginTests('vitest');
  /** @type {any} */
  let vitest;
  import(pathToFileURL(path.join(folder, 'dist', 'node.js')).href)
    .then(({ BaseSequencer: { prototype } }) => {
      const { sort } = prototype;
      /** @param {any[]} args */
      prototype.sort = function (...args) {
        vitest = this.ctx;
        return sort.apply(this, args);
      };
    })
    .catch(() => {});
  /** @type {(task: any, file: string, names: string[]) => void} */
  const record = (task, file, names) => {
    const { state, errors = [] } = task.result || {};
    const output = errors.map((/** @type {any} */ e) => [e.stack || e.message, e.diff].filter(Boolean).join('\n').replace(/^ +at .*(node_modules|\bnode:).*\n?/gm, '')).join('\n');
    if (task.tasks) {
      if (errors.length > 0 && !/^Error: No test (suite )?found/.test(output)) log({ file, status: 'unbuilt', output });
      for (const child of task.tasks) record(child, file, [...names, child.name]);
    } else if (state || task.mode !== 'run') {
      const statuses = /** @type {Record<string, string>} */ ({ pass: task.fails ? 'skipped' : 'passed', fail: 'failed', run: 'started' });
      log({ file, name: names.join(' > '), status: statuses[state] || 'skipped', output });
    }
  };
  process.on('exit', () => {
    for (const file of vitest?.state?.getFiles?.() || []) record(file, file.filepath, file.projectName ? [file.projectName] : []);
  });
}

/** Returns the real path of the program that Node runs, if there is one. */
function program() {
  try {
    return realpathSync(process.argv[1]);
  } catch {
    return '';
  }
}

if (!process.env[INSIDE] && require('worker_threads').isMainThread) {
  // The stand-in for node took itself off PATH, and the scripts that npm runs need it again.
  const standIns = path.join(__dirname, 'bin');
  if (process.env.PATH && !process.env.PATH.includes(standIns)) process.env.PATH = standIns + path.delimiter + process.env.PATH;
  const vitest = /^(.*[\\/]vitest)[\\/](vitest\.mjs|dist[\\/]cli\.js)$/.exec(program());
  if (vitest) {
    if (!process.argv.includes('--version')) watchVitest(vitest[1]);
  } else {
    watchNodeTest();
    watchJest();
  }
}
