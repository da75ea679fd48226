// Selects and logs the tests of mocha.
'use strict';
const { inspect } = require('util');
const {
  INSIDE,
  adds,
  around,
  begin,
  beginTests,
  exceptions,
  filesOf,
  isBelowHere,
  ownFrames,
  program,
  selection,
} = require('./shared.cjs');

/** @typedef {import('./shared.cjs').Log} Log */
/** @typedef {import('./shared.cjs').ModuleWatcher} ModuleWatcher */

const watchedMochas = new WeakSet();

/**
 * Listens to the events of mocha's runner. Its own class is known by its shape, since releases name its file differently.
 * @type {ModuleWatcher}
 */
function watchMocha(request, Mocha) {
  if (!/mocha/.test(request) || typeof Mocha !== 'function' || !Mocha.prototype?.addFile || watchedMochas.has(Mocha))
    return;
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
    const isListed = (test) =>
      (targets || leftOut)?.some((t) => t.file === test.file && ['', identify(test).name].includes(t.name));
    suite.tests = suite.tests.filter((/** @type {any} */ test) => isListed(test) === Boolean(targets));
    if (targets) suite.bail(false);
    suite.suites.forEach(narrow);
  };
  if (Mocha.prototype.loadFilesAsync) {
    around(Mocha.prototype, 'loadFilesAsync', async function (load, ...args) {
      start(this);
      let file = '';
      this.suite.on('pre-require', (/** @type {any} */ _, /** @type {string} */ next) => {
        file = next;
        log?.({ file, status: 'loading' });
      });
      const loading = load(...args).finally(() => log?.({ status: 'loaded' }));
      return loading.catch((/** @type {any} */ error) => {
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
      if (!this.options.grep)
        this.suite.eachTest((/** @type {any} */ test) => log?.({ ...identify(test), status: 'planned' }));
    });
    return runner;
  });
}

module.exports = { watchMocha };
