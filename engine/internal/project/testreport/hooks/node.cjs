// Logs how each test of node:test, jest, vitest or mocha ends, in the format that log.go reads.
// Every Node program loads this file. It listens inside the runner, so the user's reporters stay as they are.
'use strict';
const { existsSync, openSync, readFileSync, realpathSync, statSync, writeSync } = require('fs');
const Module = require('module');
const path = require('path');
const { Readable } = require('stream');
const { fileURLToPath, pathToFileURL } = require('url');
const { inspect } = require('util');

// Without it, test scripts wait for changes, and runners write the snapshots that they lack.
if (process.env.CI === undefined) process.env.CI = 'true';

const INSIDE = 'TRIAD_INSIDE_TEST';
const NARROWED = 'TRIAD_NARROWED';
const { stringify } = JSON;
const { now } = Date;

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
  const titles = titlePatterns(targets.filter(({ name }) => name), -1);
  return `^${titles.map((title) => `(?!(.* )?${title})`).join('')}.*?(${own})`;
}

/**
 * Runs `node --test` in the place of this process, and then exits.
 * @param {string[]} options
 * @param {string[]} files
 */
function runNodeTest(options, files) {
  const args = [...options.filter((option) => !['--test', '--watch'].includes(option)), '--test', ...files];
  const { status } = require('child_process').spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, [NARROWED]: '1' } });
  process.exit(status ?? 1);
}

/** Runs only the selected tests in the place of `node --test`, or of a script that uses node:test, and then exits. */
function narrowNodeTest() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const [selected, leftOut] = [selection('node:test'), exceptions('node:test')];
  if (isChild && process.env[NARROWED] && selected && !selected.some(({ file }) => file === program())) process.exit(0);
  if (isChild || process.env[NARROWED] || !(selected || leftOut)) return;
  const isParent = process.execArgv.includes('--test');
  if (!isParent && !(program() && importedRunner(program()) === 'node:test')) return;
  begin('node --test')({ status: 'selected' });
  const ownFiles = isParent ? process.argv.slice(1) : [program()];
  if (leftOut) {
    const canSkip = parseInt(process.versions.node, 10) >= 22;
    const skips = titlePatterns(leftOut, -1).map((title) => `--test-skip-pattern=^${title}`);
    runNodeTest([...process.execArgv, ...(canSkip ? skips : [`--test-name-pattern=${patternWithout(leftOut, '^(?!<root>)')}`])], ownFiles);
  }
  // node:test has no globals, so a file that never imports a test function is another runner's.
  const importsTest = /\b(test|it|describe|suite)\b.*(require\(|from )|node:test/;
  const targets = (selected || []).filter((t) => isBelowHere(t) && importsTest.test(readFileSync(t.file, 'utf8')));
  if (targets.length === 0) process.exit(0);
  const filters = adds(targets) ? 'name-pattern|skip-pattern|shard|' : '';
  const unwanted = new RegExp(`^--test-(${filters}coverage-(lines|branches|functions))`);
  const options = process.execArgv.filter((option, i, all) => {
    const isItsValue = unwanted.test(all[i - 1] || '') && !all[i - 1].includes('=');
    return !unwanted.test(option) && !isItsValue;
  });
  if (!options.some((option) => option.startsWith('--test-name-pattern'))) {
    options.push(...titlePatterns(targets, 0).map((title) => `--test-name-pattern=${title}`));
  }
  runNodeTest(options, adds(targets) ? filesOf(targets).map((file) => path.relative('.', file)) : ownFiles);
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
  log?.({ file: process.argv[1], status: 'planned' });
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
    log({ file: process.argv[1], status: 'done' });
    if (tracksStarts) running.forEach((entry) => log?.(entry));
    if (isChild && code && results + running.size === 0) log({ file: process.argv[1], status: 'unbuilt', output: crash || `The file ended with status ${code}.` });
  });
}

/** @typedef {(request: string, loaded: any) => any} ModuleWatcher It may return what to load in the module's place. */

/** @param {ModuleWatcher[]} watchers */
function watchModules(watchers) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  /** @param {any[]} args */
  loader._load = function _load(...args) {
    return watchers.reduce((loaded, watch) => watch(args[0], loaded) || loaded, load.apply(this, args));
  };
}

/**
 * Has a function called in the place of a method, with the method bound as its first argument.
 * @param {any} owner
 * @param {string} method
 * @param {(this: any, original: (...args: any[]) => any, ...args: any[]) => any} wrapper
 */
function around(owner, method, wrapper) {
  const original = owner[method];
  /** @param {any[]} args */
  const value = function (...args) {
    return wrapper.call(this, original.bind(this), ...args);
  };
  return Object.defineProperty(owner, method, { value, writable: true, configurable: true });
}

/** @param {string} stack */
const ownFrames = (stack) => stack.replace(/^ +at .*(node_modules|\bnode:|<anonymous>\)$).*\n?/gm, '');

/**
 * Listens where jest adds each file's results to its total, which no option or reporter changes.
 * @returns {ModuleWatcher}
 */
function jestWatcher() {
  /** @type {Log | undefined} */
  let log;
  /** @param {any} result */
  const record = ({ testFilePath: file, testResults, testExecError, failureMessage }) => {
    log?.({ file, status: testExecError ? 'unbuilt' : 'done', output: testExecError && (failureMessage || testExecError.message) });
    for (const { ancestorTitles, title, status, failureMessages, failing, invocations } of testResults) {
      const ran = status === 'failed' || (status === 'passed' && !failing);
      const name = [...ancestorTitles, title].join(' > ');
      log?.({ file, name, status: ran ? status : 'skipped', output: ownFrames(failureMessages.join('\n')), retried: invocations > 1 });
    }
  };
  /** @param {any} options */
  const adjusted = (options) => {
    // A test that writes its own snapshot passes whatever the code does.
    const strict = { ...options, ci: true, updateSnapshot: false };
    const leftOut = exceptions('@jest/globals');
    if (leftOut) {
      log?.({ status: 'selected' });
      return { ...strict, testNamePattern: patternWithout(leftOut, options.testNamePattern) };
    }
    const targets = selection('@jest/globals');
    if (!targets) return strict;
    const narrowed = { ...strict, passWithNoTests: true, bail: 0, coverage: false, collectCoverage: false, watch: false, watchAll: false };
    const testNamePattern = titlePatterns(targets, -1).join('|');
    if (!adds(targets)) return { ...narrowed, testNamePattern: `^(?=[^]*(${options.testNamePattern || ''}))[^]*(${testNamePattern})` };
    const filters = ['testPathPattern', 'testPathPatterns', 'shard', 'onlyChanged', 'changedSince', 'findRelatedTests'];
    for (const name of filters) delete narrowed[name];
    return { ...narrowed, _: filesOf(targets), runTestsByPath: true, testNamePattern };
  };
  return (request, loaded) => {
    if (request === '@jest/core' && !log && !process.env[INSIDE]) log = beginTests('jest');
    if (!log) return undefined;
    if (request === '@jest/core') return around(Object.create(loaded), 'runCLI', (run, options, projects) => run(adjusted(options), projects));
    if (request === '@jest/test-result') return around(Object.create(loaded), 'addResult', (add, total, result) => (record(result), add(total, result)));
    if (/@jest[\\/]test-sequencer/.test(request) && loaded.default) {
      around(loaded.default.prototype, 'sort', (sort, /** @type {{path: string}[]} */ found) => {
        const targets = selection('@jest/globals');
        const files = found.filter((test) => !targets || targets.some(({ file }) => file === test.path));
        if (targets) log?.({ status: 'selected' });
        if (!process.argv.includes('--listTests')) files.forEach((file) => log?.({ file: file.path, status: 'planned' }));
        return sort(files);
      });
    }
    return undefined;
  };
}

const watchedMochas = new WeakSet();

/**
 * Listens to the events of mocha's runner. Its own class is known by its shape, since releases name its file differently.
 * @type {ModuleWatcher}
 */
function watchMocha(request, Mocha) {
  if (!/mocha/.test(request) || typeof Mocha !== 'function' || !Mocha.prototype?.addFile || watchedMochas.has(Mocha)) return;
  watchedMochas.add(Mocha);
  // This notes the start alone: the program may yet find no file, or leave the tests to a child process.
  if (/mocha(\.js)?$/.test(program()) && !process.env[INSIDE] && !process.argv.includes('--version')) begin('mocha');
  const targets = selection('')?.filter(isBelowHere);
  const leftOut = exceptions('');
  /** @type {Log | undefined} */
  let log;
  /** @param {any} mocha */
  const start = (mocha) => {
    if (log || process.env[INSIDE]) return;
    log = beginTests('mocha');
    if (targets || leftOut) log({ status: 'selected' });
    if (!targets) return;
    // The other files are loaded too, since any of them may set up the tests.
    mocha.files = [...new Set([...mocha.files, ...filesOf(targets.filter(({ added }) => added))])];
  };
  /** @param {any} test */
  const identify = (test) => ({ file: test.file, name: test.titlePath().join(' > ') });
  /** @param {any} suite */
  const narrow = (suite) => {
    /** @param {any} test */
    const isListed = (test) => (targets || leftOut)?.some((t) => t.file === test.file && ['', identify(test).name].includes(t.name));
    suite.tests = suite.tests.filter((/** @type {any} */ test) => isListed(test) === Boolean(targets));
    if (targets) suite.bail(false);
    suite.suites.forEach(narrow);
  };
  if (Mocha.prototype.loadFilesAsync) {
    around(Mocha.prototype, 'loadFilesAsync', async function (load, ...args) {
      start(this);
      let file = '';
      this.suite.on('pre-require', (/** @type {any} */ _, /** @type {string} */ next) => (file = next));
      return load(...args).catch((/** @type {any} */ error) => {
        log?.({ file, status: 'unbuilt', output: ownFrames(inspect(error)) });
        throw error;
      });
    });
  }
  around(Mocha.prototype, 'run', function (run, ...args) {
    start(this);
    if (!log) return run(...args);
    if (targets) Object.assign(this.options, { bail: false, failZero: false }, adds(targets) && { grep: undefined });
    if (targets || leftOut) narrow(this.suite);
    const runner = run(...args);
    /** @type {(test: any, status: string, error?: any) => void} */
    const record = (test, status, error) => {
      const output = error && ownFrames(error.stack || inspect(error));
      const retried = test.currentRetry?.() > 0;
      if (test.type === 'hook') log?.({ file: test.file || test.parent?.file, status: 'unbuilt', output });
      else log?.({ ...identify(test), status, output, retried });
    };
    runner.on('test', (/** @type {any} */ test) => test.currentRetry?.() > 0 || record(test, 'started'));
    for (const [event, status] of Object.entries({ pass: 'passed', fail: 'failed', pending: 'skipped' })) {
      runner.on(event, (/** @type {any} */ test, /** @type {any} */ error) => record(test, status, error));
    }
    runner.on('end', () => {
      if (runner.failures === 0 || runner.stats.tests >= runner.total) return;
      log?.({ status: 'stopped' });
      if (!this.options.grep) this.suite.eachTest((/** @type {any} */ test) => log?.({ ...identify(test), status: 'planned' }));
    });
    return runner;
  });
}

/**
 * Replaces the test files that vitest is about to run with the selected ones.
 * @param {any} vitest
 * @param {any[]} specifications
 * @param {Target[]} targets
 */
async function narrowVitest(vitest, specifications, targets) {
  const files = filesOf(targets).map((file) => file.replaceAll(path.sep, '/'));
  const all = adds(targets) ? await (vitest.globTestSpecifications || vitest.globTestFiles).call(vitest) : specifications;
  const kept = all.filter((/** @type {any} */ found) => files.includes(found.moduleId || found[1]));
  specifications.splice(0, Infinity, ...kept);
  const names = titlePatterns(targets, -1).join('|');
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config, { bail: 0, passWithNoTests: true });
    if (adds(targets) || !config.testNamePattern) config.testNamePattern = names ? new RegExp(names) : undefined;
  }
  if (vitest.coverageProvider?.options) vitest.coverageProvider.options.thresholds = undefined;
}

/**
 * Reads vitest's own state as the files end. The class that orders the test files is the public way to that state.
 * @param {string} folder holds the vitest package.
 */
function watchVitest(folder) {
  const log = beginTests('vitest');
  const [targets, leftOut] = [selection('vitest'), exceptions('vitest')];
  /** @type {any} */
  let vitest;
  import(pathToFileURL(path.join(folder, 'dist', 'node.js')).href)
    .then(({ BaseSequencer }) => {
      around(BaseSequencer.prototype, 'sort', async function (sort, specifications) {
        vitest = this.ctx;
        for (const { config } of [vitest, ...(vitest.projects || [])]) {
          // A test that writes its own snapshot passes whatever the code does.
          config.snapshotOptions.updateSnapshot = 'none';
          if (leftOut) config.testNamePattern = new RegExp(patternWithout(leftOut, config.testNamePattern?.source));
        }
        if (targets) await narrowVitest(vitest, specifications, targets);
        if (targets || leftOut) log({ status: 'selected' });
        for (const found of specifications) log({ file: found.moduleId || found[1], status: 'planned' });
        return sort(specifications);
      });
    })
    .catch(() => {});
  /** @type {(task: any, file: string, names: string[]) => void} */
  const record = (task, file, names) => {
    const { state, errors = [], retryCount } = task.result || {};
    const output = ownFrames(errors.map((/** @type {any} */ e) => [e.stack || e.message, e.diff].filter(Boolean).join('\n')).join('\n'));
    if (task.tasks) {
      if (errors.length > 0 && !/^Error: No test (suite )?found/.test(output)) log({ file, status: 'unbuilt', output });
      for (const child of task.tasks) record(child, file, [...names, child.name]);
    } else {
      const statuses = /** @type {Record<string, string>} */ ({ pass: task.fails ? 'skipped' : 'passed', fail: 'failed', run: 'started' });
      // After a stop, vitest calls the tests that it never reached skipped.
      const unreached = state ? state === 'skip' && vitest.isCancelling : task.mode === 'run';
      log({ file, name: names.join(' > '), status: unreached ? 'planned' : statuses[state] || 'skipped', output, retried: retryCount > 0 });
    }
  };
  const recorded = new Set();
  /** @param {boolean} isLast */
  const recordFiles = (isLast) => {
    for (const file of vitest?.state?.getFiles?.() || []) {
      const hasEnded = ['pass', 'fail', 'skip'].includes(file.result?.state);
      if (recorded.has(file.id) || !(hasEnded || isLast)) continue;
      recorded.add(file.id);
      if (hasEnded || file.tasks.length > 0) log({ file: file.filepath, status: 'done' });
      record(file, file.filepath, file.projectName ? [file.projectName] : []);
    }
  };
  setInterval(recordFiles, 100, false).unref();
  process.on('exit', () => recordFiles(true));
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
    narrowNodeTest();
    watchNodeTest();
    watchModules([jestWatcher(), watchMocha]);
  }
}
