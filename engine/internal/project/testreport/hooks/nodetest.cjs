// Selects and logs the tests of node:test.
'use strict';
const { readFileSync } = require('fs');
const path = require('path');
const { inspect } = require('util');
const { Readable } = require('stream');
const { fileURLToPath } = require('url');
const { hearNodeCoverage } = require('./coverage.cjs');
const {
  adds,
  begin,
  beginTests,
  exceptions,
  filesOf,
  importedRunner,
  isBelowHere,
  patternWithout,
  program,
  selection,
  titlePatterns,
} = require('./shared.cjs');

/** @typedef {import('./shared.cjs').Entry} Entry */

// Set for the `node --test` that runs in the place of the command's own.
const NARROWED = 'TRIAD_NARROWED';
// A test that writes its own snapshot passes whatever the code does.
const UPDATE = '--test-update-snapshots';

/**
 * Runs `node --test` in the place of this process, and then exits.
 * @param {string[]} options
 * @param {string[]} files
 */
function runNodeTest(options, files) {
  const args = [...options.filter((option) => !['--test', '--watch', UPDATE].includes(option)), '--test', ...files];
  const { status } = require('child_process').spawnSync(process.execPath, args, {
    stdio: 'inherit',
    env: { ...process.env, [NARROWED]: '1' },
  });
  process.exit(status ?? 1);
}

/**
 * Returns Node's options without the coverage thresholds, which a part of the tests need not meet.
 * @param {string[]} filters are more `--test-` options to leave out.
 */
function optionsWithout(...filters) {
  const unwanted = new RegExp(`^--test-(${[...filters, 'coverage-(lines|branches|functions)'].join('|')})`);
  return process.execArgv.filter((option, i, all) => {
    const isItsValue = unwanted.test(all[i - 1] || '') && !all[i - 1].includes('=');
    return !unwanted.test(option) && !isItsValue;
  });
}

/** Runs only the selected tests in the place of `node --test`, or of a script that uses node:test, and then exits. */
function narrowNodeTest() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const [selected, leftOut] = [selection('node:test'), exceptions('node:test')];
  if (isChild && process.env[NARROWED] && selected && !selected.some(({ file }) => file === program())) process.exit(0);
  if (isChild || process.env[NARROWED] || !(selected || leftOut || process.execArgv.includes(UPDATE))) return;
  const isParent = process.execArgv.includes('--test');
  if (!isParent && !(program() && importedRunner(program()) === 'node:test')) return;
  const ownFiles = isParent ? process.argv.slice(1) : [program()];
  if (!selected && !leftOut) runNodeTest(process.execArgv, ownFiles);
  begin('node --test')({ status: 'selected' });
  if (leftOut) {
    const canSkip = parseInt(process.versions.node, 10) >= 22;
    const skips = titlePatterns(leftOut, -1).map((title) => `--test-skip-pattern=^${title}`);
    runNodeTest(
      [...optionsWithout(), ...(canSkip ? skips : [`--test-name-pattern=${patternWithout(leftOut, '^(?!<root>)')}`])],
      ownFiles,
    );
  }
  // node:test has no globals, so a file that never imports a test function is another runner's.
  const importsTest = /\b(test|it|describe|suite)\b.*(require\(|from )|node:test/;
  const targets = (selected || []).filter((t) => isBelowHere(t) && importsTest.test(readFileSync(t.file, 'utf8')));
  if (targets.length === 0) process.exit(0);
  const options = adds(targets) ? optionsWithout('name-pattern', 'skip-pattern', 'shard') : optionsWithout();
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
  return (typeof cause === 'string' ? cause : inspect(cause)).replace(
    /^ +at .*(\bnode:|nodetest\.cjs).*?( \{)?\n/gm,
    '$2',
  );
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
    if (type === 'test:coverage') return hearNodeCoverage(data.summary);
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
    if (type === 'test:dequeue' && !isFile && data.type !== 'suite')
      running.set(key, { file, name, status: 'started' });
    if (type !== 'test:pass' && type !== 'test:fail') return;
    running.delete(key);
    const { error, type: kind } = data.details || {};
    if (isFile || kind === 'suite') {
      if (error && error.failureType !== 'subtestsFailed' && !data.todo)
        log({ file, status: 'unbuilt', output: describe(error) });
      return;
    }
    results++;
    const skipped = [data.skip, data.todo, data.expectFailure && !error].some(
      (mark) => mark !== undefined && mark !== false,
    );
    log({ file, name, status: skipped ? 'skipped' : error ? 'failed' : 'passed', output: error && describe(error) });
  }

  const inherited = Object.getPrototypeOf(Readable.prototype);
  Object.defineProperty(Readable.prototype, 'emit', {
    configurable: true,
    writable: true,
    /** @param {any[]} args */
    value: function emit(...args) {
      if (
        typeof args[0] === 'string' &&
        args[0].startsWith('test:') &&
        this.constructor.name === 'TestsStream' &&
        /:(enqueue|dequeue|start|pass|fail|plan|coverage)$/.test(args[0])
      ) {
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
    if (isChild && code && results + running.size === 0)
      log({ file: process.argv[1], status: 'unbuilt', output: crash || `The file ended with status ${code}.` });
  });
}

module.exports = { narrowNodeTest, watchNodeTest };
