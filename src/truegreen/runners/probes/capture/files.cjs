// For runners that take one file after another in the same thread: gives each file a capture of its own.
"use strict";
/* oxlint-disable no-underscore-dangle -- It is vitest's name. */

const { existsSync, readFileSync } = require("node:fs");
const { getHeapStatistics } = require("node:v8");
const { Script } = require("node:vm");
const { guarded, journals, newName, settings } = require("../watch/journal.cjs");
const { atEndOfFile } = require("../watch/vitest-file.cjs");
const { spy } = require("../watch/wrap.cjs");
const { checkpoint, countAfresh } = require("./counts.cjs");
const { saveThreads } = require("./endings.cjs");

function turnTo(test) {
  if (test !== settings.capture.test) journals.current.note("turn", test, newName());
  settings.capture.test = test;
}

function endFile(mapOf) {
  saveThreads();
  checkpoint(mapOf);
  journals.current.note("whole", settings.capture.test, newName());
}

/** Follows vitest from file to file, given the global object of some code that is about to run. */
const followVitest = guarded((realm) => {
  const test = realm?.__vitest_worker__?.filepath;
  if (!test) return;
  turnTo(test);
  atEndOfFile(realm, endFile);
});

/** Returns what to call for a module that Node itself loads. */
function watchVitest() {
  spy(Script.prototype, "runInContext", ([context]) => followVitest(context));
  spy(Script.prototype, "runInThisContext", () => followVitest(globalThis));
  return () => followVitest(globalThis);
}

/** A transform may leave its map out of the code, and jest then keeps that in a file. */
async function captureJestFile(runtime, test, run) {
  if (!journals.current) return run();
  turnTo(test);
  try {
    return await run();
  } finally {
    const maps = runtime.getSourceMaps();
    // For code from its cache, jest names a map whether or not the transform gave one.
    endFile((path) => existsSync(maps.get(path) ?? "") && readFileSync(maps.get(path), "utf8"));
    turnTo("");
    // V8 keeps all code alive while it counts, and with that the realm of every file so far.
    const { used_heap_size: used, heap_size_limit: limit } = getHeapStatistics();
    if (used > limit / 3) countAfresh();
  }
}

module.exports = { captureJestFile, endFile, turnTo, watchVitest };
