// Tells a missed coverage threshold from a failed test, since both end with the status 1.
'use strict';
const { around, begin, runsOnlySome } = require('./shared.cjs');

/** @typedef {import('./shared.cjs').ModuleWatcher} ModuleWatcher */

// The log has no runner's name, since a coverage tool runs no tests.
const logMissedThreshold = () => begin('')({ status: 'fails-beside' });

/**
 * Stands in for a tool's check of its thresholds, which sets the exit code. A part of the tests need not meet them.
 * @param {(...args: any[]) => unknown} check
 * @param {any[]} args
 */
async function checkThresholds(check, ...args) {
  if (runsOnlySome()) return;
  const earlier = process.exitCode;
  process.exitCode = undefined;
  try {
    await check(...args);
    if (process.exitCode) logMissedThreshold();
  } finally {
    process.exitCode = process.exitCode || earlier;
  }
}

/** @type {ModuleWatcher} */
function watchNycAndC8(_, loaded) {
  if (loaded?.prototype?.checkCoverage) around(loaded.prototype, 'checkCoverage', checkThresholds);
  if (loaded?.checkCoverages) around(loaded, 'checkCoverages', checkThresholds);
}

/** @param {any} vitest */
function watchVitestCoverage({ config, coverageProvider }) {
  if (!coverageProvider?.options?.thresholds) return;
  // Otherwise one excused failure would keep vitest from looking at the thresholds.
  for (const options of [config.coverage, coverageProvider.options]) options.reportOnFailure = true;
  around(coverageProvider, 'checkThresholds', checkThresholds);
}

/** @param {any} summary is that of node:test's coverage event. */
function hearNodeCoverage({ thresholds = {}, totals }) {
  const isMissed =
    totals.coveredLinePercent < thresholds.line ||
    totals.coveredBranchPercent < thresholds.branch ||
    totals.coveredFunctionPercent < thresholds.function;
  if (isMissed) logMissedThreshold();
}

module.exports = { hearNodeCoverage, watchNycAndC8, watchVitestCoverage };
