// In jest's processes: each file has a journal of its own, since it has its own modules.
// What resolvers and transforms use may be remembered from file to file, and stays in the process's journal.
"use strict";

const { setImmediate: nextTurn } = require("node:timers/promises");
const vm = require("node:vm");
const { dispatch } = require("./callers.cjs");
const { watchOtherSessions } = require("./coverage.cjs");
const { CompiledModules, watchCompiling } = require("./jest-modules.cjs");
const { watchPendingWork } = require("./jest-pending.cjs");
const { checkersKind, noteTypes } = require("./jest-types.cjs");
const { Journal, isLent, journals, newName, setAside, settings } = require("./journal.cjs");
const { noteLoader } = require("./loader.cjs");
const { watchJestResolver } = require("./lookups.cjs");
const { sources } = require("./scripts.cjs");
const { watchErrors } = require("./stacks.cjs");

// These look for tests, or trace an error back to the source.
const OWN_AFFAIRS =
  /\/(jest-(haste-map|runner|message-util)|@jest\/(core|reporters|source-map|test-sequencer)|source-map-support)\//;
const LOADS = /\/node_modules\/(jest-runtime|@jest\/transform)\//;
// A test may load these too, so a caller's name does not tell in which realm it runs.
const TRANSFORMS = /babel|typescript|swc|jest-resolve/;

/** The journal of the file that is running, all the modules of its realm, and those of them that are the tree's. */
let running;
// Set while jest looks for files, which it does through packages that others use too.
const search = { isOn: false };

// Any other use goes to the process's journal, which counts for the running file too.
dispatch.tellsLentApart = (kind) => Boolean(running) && (kind === "read" || kind === "loaded");

dispatch.route = (kind, subject, from) => {
  if ((from.includes("/node_modules/") && OWN_AFFAIRS.test(from)) || (search.isOn && kind === "listed")) {
    setAside(kind, subject);
    return;
  }
  if (kind === "written") {
    // Outside a file it is the set-up that writes, which each run repeats.
    if (running) running.journal.note(kind, subject);
    else journals.current.note("probed", subject);
    return;
  }
  const checkers = !running?.realm.has(from) && checkersKind(kind, subject, from);
  if (checkers) {
    journals.current.note(checkers, subject);
    return;
  }
  const isLoad = kind === "read" && LOADS.test(from);
  if (from === "node:vm" && kind === "compiled") running?.realm.add(subject);
  const isOwn = isLoad || from === "node:vm" || (running?.realm.has(from) && !(isLent(from) && TRANSFORMS.test(from)));
  (running && isOwn ? running.journal : journals.current).note(isLoad ? "compiled" : kind, subject);
};

/** Runs one test file, and returns its result with the marks of what it used. */
async function watchFile({ globalConfig, config, environment, runtime }, run) {
  if (!journals.current) return [await run(), [{}]];
  const journal = new Journal(newName());
  const context = environment.getVmContext?.();
  if (context) watchErrors(vm.runInContext("Error", context));
  noteLoader(journal, config.truegreen.name, environment.constructor.name, environment.exportConditions?.());
  const modules = new CompiledModules(journal, runtime.getSourceMaps(), mayCount(globalConfig, config));
  running = { journal, realm: new Set(), modules };
  const hasPendingWork = watchPendingWork(environment.global);
  const marks = [{}];
  afterTeardown(environment, () => {
    modules.noteFunctions(hasPendingWork);
    if (context) marks.splice(0, 1, journal.mark(), journals.current.mark());
    journal.close();
  });
  try {
    return [await run(), marks];
  } finally {
    running = undefined;
    noteTypes(journal, config, [...sources.keys()]);
    sources.clear();
  }
}

/** Jest's V8 coverage has the counts to itself. And they keep a realm alive, which jest would take for a leak. */
function mayCount({ collectCoverage, coverageProvider }, { detectLeaks }) {
  return !(collectCoverage && coverageProvider === "v8") && !detectLeaks;
}

/** A teardown may call the file's functions. Jest passes a result on only after it, so the marks can still change. */
function afterTeardown(environment, action) {
  const { teardown } = environment;
  environment.teardown = async (...given) => {
    environment.teardown = teardown;
    try {
      await teardown.apply(environment, given);
    } finally {
      // What is only being closed gets its turn.
      await nextTurn();
      action();
    }
  };
}

/** For each process that runs files, before any of their code. */
function watchRunner() {
  if (!journals.current || settings.capture) return;
  watchJestResolver();
  watchOtherSessions();
  watchCompiling(() => running?.modules);
}

/** What the main process uses from here on, as in a global teardown, is an input of every test. */
function beginClosing() {
  if (journals.current && !settings.capture) journals.current = new Journal("closing");
}

module.exports = { beginClosing, search, watchFile, watchRunner };
