// Selects and logs the tests of vitest.
'use strict';
const path = require('path');
const { pathToFileURL } = require('url');
const { watchVitestCoverage } = require('./coverage.cjs');
const {
  adds,
  around,
  beginTests,
  exceptions,
  filesOf,
  ownFrames,
  patternWithout,
  selection,
  titlePatterns,
} = require('./shared.cjs');

/** @typedef {import('./shared.cjs').Target} Target */

/**
 * Replaces the test files that vitest is about to run with the selected ones.
 * @param {any} vitest
 * @param {any[]} specifications
 * @param {Target[]} targets
 */
async function narrowVitest(vitest, specifications, targets) {
  const files = filesOf(targets).map((file) => file.replaceAll(path.sep, '/'));
  const all = adds(targets)
    ? await (vitest.globTestSpecifications || vitest.globTestFiles).call(vitest)
    : specifications;
  const kept = all.filter((/** @type {any} */ found) => files.includes(found.moduleId || found[1]));
  specifications.splice(0, Infinity, ...kept);
  const names = titlePatterns(targets, -1).join('|');
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config, { bail: 0, passWithNoTests: true });
    if (adds(targets) || !config.testNamePattern) config.testNamePattern = names ? new RegExp(names) : undefined;
  }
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
        watchVitestCoverage(vitest);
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
    const output = ownFrames(
      errors.map((/** @type {any} */ e) => [e.stack || e.message, e.diff].filter(Boolean).join('\n')).join('\n'),
    );
    if (task.tasks) {
      if (errors.length > 0 && !/^Error: No test (suite )?found/.test(output)) log({ file, status: 'unbuilt', output });
      for (const child of task.tasks) record(child, file, [...names, child.name]);
    } else {
      const statuses = /** @type {Record<string, string>} */ ({
        pass: task.fails ? 'skipped' : 'passed',
        fail: 'failed',
        run: 'started',
      });
      // After a stop, vitest calls the tests that it never reached skipped.
      const unreached = state ? state === 'skip' && vitest.isCancelling : task.mode === 'run';
      log({
        file,
        name: names.join(' > '),
        status: unreached ? 'planned' : statuses[state] || 'skipped',
        output,
        retried: retryCount > 0,
      });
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
  process.on('exit', () => {
    recordFiles(true);
    const unhandled = vitest?.state?.getUnhandledErrors?.() || [];
    if (unhandled.length > 0 && !vitest.config.dangerouslyIgnoreUnhandledErrors) log({ status: 'fails-beside' });
  });
}

module.exports = { watchVitest };
