// In jest's processes: each file has a journal of its own, since it has its own modules.
// What resolvers and transforms use may be remembered from file to file, and stays in the process's journal.
"use strict";

const vm = require("node:vm");
const { caller, dispatch, isRunner } = require("./callers.cjs");
const { Journal, guarded, isLent, isWatched, journals, newName, setAside, settings } = require("./journal.cjs");
const { noteLoader } = require("./loader.cjs");
const { watchJestResolver } = require("./lookups.cjs");
const { sources } = require("./scripts.cjs");
const { watchErrors } = require("./stacks.cjs");
const { spy, spyAfter } = require("./wrap.cjs");

// These look for tests, or trace an error back to the source.
const OWN_AFFAIRS =
  /\/(jest-(haste-map|runner|message-util)|@jest\/(core|reporters|source-map|test-sequencer)|source-map-support)\//;
const LOADS = /\/node_modules\/(jest-runtime|@jest\/transform)\//;
// A test may load these too, so a caller's name does not tell in which realm it runs.
const TRANSFORMS = /babel|typescript|swc|jest-resolve/;

/** The journal of the file that is running, the modules of its realm, and those ES modules that await linking. */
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
  const isLoad = kind === "read" && LOADS.test(from);
  if (from === "node:vm" && kind === "compiled") running?.realm.add(subject);
  const isOwn = isLoad || from === "node:vm" || (running?.realm.has(from) && !(isLent(from) && TRANSFORMS.test(from)));
  (running && isOwn ? running.journal : journals.current).note(isLoad ? "loaded" : kind, subject);
};

/** Runs one test file, and returns its result with the marks of what it used. */
async function watchFile(config, environment, run) {
  if (!journals.current) return [await run(), [{}]];
  const journal = new Journal(newName());
  const context = environment.getVmContext?.();
  if (context) watchErrors(vm.runInContext("Error", context));
  noteLoader(journal, config.truegreen.name, environment.constructor.name, environment.exportConditions?.());
  running = { journal, realm: new Set(), unlinked: new Set() };
  try {
    const result = await run();
    const marks = context ? [journal.mark(), journals.current.mark()] : [{}];
    markAfterTeardown(environment, marks);
    return [result, marks];
  } finally {
    running = undefined;
    sources.clear();
    journal.close();
  }
}

/** Jest passes a file's result on only once its environment is down, so `marks` can still grow. */
function markAfterTeardown(environment, marks) {
  const { teardown } = environment;
  environment.teardown = async (...given) => {
    await teardown.apply(environment, given);
    marks.push(journals.current.mark());
  };
}

/** Whether jest itself is compiling a module of the tree for the running file. */
function isCompiledByJest(name) {
  return running && typeof name === "string" && isWatched(name) && !isLent(name) && isRunner(caller());
}

const noteCompiled = guarded((name) => isCompiledByJest(name) && running.journal.note("started", name));
const awaitLinking = guarded((_, module) => isCompiledByJest(module.identifier) && running.unlinked.add(module));

const noteLinked = guarded(() => {
  for (const module of running?.unlinked ?? []) {
    if (!["linked", "evaluating", "evaluated"].includes(module.status)) continue;
    running.unlinked.delete(module);
    running.journal.note("started", module.identifier);
  }
});

/** Notes each module whose text was accepted, since a test may catch the error of one that was not. */
function watchStarts() {
  spyAfter(vm, "Script", ([, options]) => noteCompiled(options?.filename));
  spyAfter(vm, "compileFunction", (given) => noteCompiled(given[2]?.filename));
  if (!vm.Module) return;
  spyAfter(vm, "SourceTextModule", awaitLinking);
  spy(vm.Module.prototype, "evaluate", noteLinked);
}

/** For each process that runs files, before any of their code. */
function watchRunner() {
  if (!journals.current || settings.capture) return;
  watchJestResolver();
  watchStarts();
}

/** What the main process uses from here on, as in a global teardown, is an input of every test. */
function beginClosing() {
  if (journals.current && !settings.capture) journals.current = new Journal("closing");
}

module.exports = { beginClosing, search, watchFile, watchRunner };
