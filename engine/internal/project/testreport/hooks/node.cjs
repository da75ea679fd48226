// Every Node program loads this file. Its hooks listen inside the runner, so the user's reporters stay as they are.
'use strict';
const Module = require('module');
const path = require('path');

// Without it, test scripts wait for changes, and runners write the snapshots that they lack.
if (process.env.CI === undefined) process.env.CI = 'true';

/** @param {import('./shared.cjs').ModuleWatcher[]} watchers */
function watchModules(watchers) {
  const loader = /** @type {any} */ (Module);
  const load = loader._load;
  /** @param {any[]} args */
  loader._load = function _load(...args) {
    return watchers.reduce((loaded, watch) => watch(args[0], loaded) || loaded, load.apply(this, args));
  };
}

if (!process.env.TRIAD_INSIDE_TEST && require('worker_threads').isMainThread) {
  // The stand-in for node took itself off PATH, and the scripts that npm runs need it again.
  const standIns = path.join(__dirname, 'bin');
  if (process.env.PATH && !process.env.PATH.includes(standIns))
    process.env.PATH = standIns + path.delimiter + process.env.PATH;
  const program = require('./shared.cjs').program();
  const vitest = /^(.*[\\/]vitest)[\\/](vitest\.mjs|dist[\\/]cli\.js)$/.exec(program);
  if (vitest) {
    if (!process.argv.includes('--version')) require('./vitest.cjs').watchVitest(vitest[1]);
  } else if (/[\\/]bin[\\/](nyc|c8)\.js$/.test(program)) {
    watchModules([require('./coverage.cjs').watchNycAndC8]);
  } else {
    const { narrowNodeTest, watchNodeTest } = require('./nodetest.cjs');
    narrowNodeTest();
    watchNodeTest();
    watchModules([require('./jest.cjs').jestWatcher(), require('./mocha.cjs').watchMocha]);
  }
}
