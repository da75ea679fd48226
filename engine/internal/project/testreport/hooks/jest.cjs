// Selects and logs the tests of jest.
'use strict';
const {
  INSIDE,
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

/** @typedef {import('./shared.cjs').Log} Log */
/** @typedef {import('./shared.cjs').ModuleWatcher} ModuleWatcher */

/**
 * Listens where jest adds each file's results to its total, which no option or reporter changes.
 * @returns {ModuleWatcher}
 */
function jestWatcher() {
  /** @type {Log | undefined} */
  let log;
  /** @param {any} result */
  const record = ({ testFilePath: file, testResults, testExecError, failureMessage }) => {
    log?.({
      file,
      status: testExecError ? 'unbuilt' : 'done',
      output: testExecError && (failureMessage || testExecError.message),
    });
    for (const { ancestorTitles, title, status, failureMessages, failing, invocations } of testResults) {
      const ran = status === 'failed' || (status === 'passed' && !failing);
      const name = [...ancestorTitles, title].join(' > ');
      log?.({
        file,
        name,
        status: ran ? status : 'skipped',
        output: ownFrames(failureMessages.join('\n')),
        retried: invocations > 1,
      });
    }
  };
  /** @param {any} options */
  const adjusted = (options) => {
    // A test that writes its own snapshot passes whatever the code does.
    const strict = { ...options, ci: true, updateSnapshot: false };
    const uncounted = { ...strict, coverage: false, collectCoverage: false };
    const leftOut = exceptions('@jest/globals');
    if (leftOut) {
      log?.({ status: 'selected' });
      return { ...uncounted, testNamePattern: patternWithout(leftOut, options.testNamePattern) };
    }
    const targets = selection('@jest/globals');
    if (!targets) return strict;
    const narrowed = { ...uncounted, passWithNoTests: true, bail: 0, watch: false, watchAll: false };
    const testNamePattern = titlePatterns(targets, -1).join('|');
    if (!adds(targets))
      return { ...narrowed, testNamePattern: `^(?=[^]*(${options.testNamePattern || ''}))[^]*(${testNamePattern})` };
    const filters = ['testPathPattern', 'testPathPatterns', 'shard', 'onlyChanged', 'changedSince', 'findRelatedTests'];
    for (const name of filters) delete narrowed[name];
    return { ...narrowed, _: filesOf(targets), runTestsByPath: true, testNamePattern };
  };
  return (request, loaded) => {
    if (request === '@jest/core' && !log && !process.env[INSIDE]) log = beginTests('jest');
    if (!log) return undefined;
    if (request === '@jest/core')
      return around(Object.create(loaded), 'runCLI', (run, options, projects) => run(adjusted(options), projects));
    if (request === '@jest/test-result')
      return around(Object.create(loaded), 'addResult', (add, total, result) => (record(result), add(total, result)));
    if (request === '@jest/reporters' && loaded.CoverageReporter) {
      around(loaded.CoverageReporter.prototype, 'getLastError', (get) => {
        const missedThreshold = get();
        if (missedThreshold) log?.({ status: 'fails-beside' });
        return missedThreshold;
      });
    }
    if (/@jest[\\/]test-sequencer/.test(request) && loaded.default) {
      around(loaded.default.prototype, 'sort', (sort, /** @type {{path: string}[]} */ found) => {
        const targets = selection('@jest/globals');
        const files = found.filter((test) => !targets || targets.some(({ file }) => file === test.path));
        if (targets) log?.({ status: 'selected' });
        if (!process.argv.includes('--listTests'))
          files.forEach((file) => log?.({ file: file.path, status: 'planned' }));
        return sort(files);
      });
    }
    return undefined;
  };
}

module.exports = { jestWatcher };
