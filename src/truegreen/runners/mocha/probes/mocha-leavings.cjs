// Tells whether what ran since the last look has left something in the process that another test file could meet.
"use strict";
/* oxlint-disable no-underscore-dangle -- These are Node's and mocha's names. */

const Module = require("node:module");
const { types } = require("node:util");
const { isLent, isWatched } = require("../../probes/watch/journal.cjs");
const { spyAfter } = require("../../probes/watch/wrap.cjs");
const { scripts } = require("./mocha-calls.cjs");
const { hiddenIn } = require("./mocha-hidden.cjs");
const { WHOLLY, forgive, ignored, isObject, takeChange, watch, watchPackage } = require("./mocha-state.cjs");

// Any other is watched from when the project first asks for it.
const COMMON_BUILTINS = "assert child_process events fs fs/promises os path timers url util".split(" ");
// These are the process's own streams, or close by themselves soon after their test.
const NOT_WORK = /^(Pipe|TTY|TCPSocket|Shutdown|SimpleShutdown|CloseReq|Write|SimpleWrite)/;
const MOCHAS_CONTEXT = new Set(["_runnable", "currentTest", "test"]);
const { stringify } = JSON;
const { getOwnPropertyDescriptor } = Object;
const cwd = process.cwd.bind(process);
const activeResources = process.getActiveResourcesInfo.bind(process);

/** What the project's code has required since the last look, each as `{exported, request, isOwn}`. */
const required = [];
/** By path, what each module in Node's cache exported at the last look. */
let cached = new Map();
/** The values of globals that a probe keeps behind a getter. */
const overlaid = { prepareStackTrace: Error.prepareStackTrace };
let settings;
let work = [];

const count = (list, kind) => list.filter((other) => other === kind).length;
const isOwn = (path) => typeof path === "string" && isWatched(path) && !isLent(path);

function settingsOfProcess() {
  const variables = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
  const listeners = process.eventNames().map((name) => `${String(name)} ${process.listenerCount(name)}`);
  return stringify([cwd(), variables.toSorted(), listeners.toSorted(), process.exitCode]);
}

/** Whether there are more timers, servers, children or requests of some kind than before. */
function hasMoreWork() {
  const before = work;
  work = activeResources().filter((kind) => !NOT_WORK.test(kind));
  return work.find((kind) => count(work, kind) > count(before, kind));
}

/** Returns the paths that Node has loaded since the last look, and one whose entry other code has made or changed. */
function lookAtCache() {
  const before = cached;
  const entries = Object.entries(require.cache);
  cached = new Map(entries.map(([path, module]) => [path, getOwnPropertyDescriptor(module ?? {}, "exports")?.value]));
  const loaded = [...cached.keys()].filter((path) => !before.has(path));
  const forged = loaded.find((path) => !require.cache[path]?.paths);
  const replaced = [...before.keys()].find((path) => !Object.is(before.get(path), cached.get(path)));
  return { loaded, changed: forged ?? replaced };
}

/** Before any of the project's code. `onRequire` hears of each module that this code requires. */
function watchProcess(onRequire) {
  const { stdout, stderr, env } = process;
  const everChanging = [env, process._events, process.moduleLoadList, require.cache, stdout, stderr];
  for (const object of everChanging) ignored.add(object);
  watch([process, process.argv], "`process`", 1);
  watch([Module, Module._extensions], "Node's loader", 1);
  watch([globalThis], "a global", 2);
  watch([overlaid], "a global", 1);
  const builtins = COMMON_BUILTINS.map((name) => require(`node:${name}`));
  watch(builtins, "a module of Node", 2);
  spyAfter(Module, "_load", ([request, parent], exported) => {
    if (!isOwn(parent?.filename) || builtins.includes(exported)) return;
    const child = parent.children?.findLast((module) => module.exports === exported);
    const one = { exported, request, isOwn: isOwn(child?.filename) };
    required.push(one);
    onRequire(one);
  });
}

/**
 * An ES module is in no cache that can be read, but the functions of a test file hold all that it imports. Returns
 * whether what its tests can reach is watched.
 */
function watchImports(file, tests) {
  const entry = require.cache[file];
  if (entry && !types.isModuleNamespaceObject(entry.exports)) return true;
  const bodies = tests.map(({ fn }) => fn).filter(Boolean);
  const own = bodies.find((body) => scripts.get(hiddenIn(body).scriptId)?.path === file);
  if (!own) return bodies.length === 0;
  const module = hiddenIn(own).scopes.find(({ kind }) => kind === "Module");
  watch(module?.variables.flat() ?? [], `what ${file} holds`, WHOLLY);
  return true;
}

/** The root's hooks, settings and `this` serve every file. Returns a text that changes when they do. */
function watchRoot(root) {
  const hooks = [...root._beforeAll, ...root._beforeEach, ...root._afterEach, ...root._afterAll];
  const context = Object.entries(root.ctx).filter(([name]) => !MOCHAS_CONTEXT.has(name));
  watch([...hooks.map(({ fn }) => fn), ...context.flat()], "what a root hook holds", WHOLLY);
  const values = context.map(([name, value]) => [name, isObject(value) || String(value)]);
  return stringify([hooks.length, root.timeout(), root.retries(), root.pending, values]);
}

/** Names one thing that has changed since the last look. `ran` is what has run since. */
function look(ran) {
  const before = settings;
  settings = settingsOfProcess();
  const moreWork = hasMoreWork();
  overlaid.prepareStackTrace = Error.prepareStackTrace;
  const change = takeChange(ran);
  const fresh = required.splice(0).filter(({ exported }) => isObject(exported));
  // Packages go first, since the project's modules lead to them.
  for (const { exported, request } of fresh.filter((one) => !one.isOwn)) {
    if (Module.isBuiltin(request)) watch([exported], request, 2);
    else watchPackage(exported, request);
  }
  const { loaded, changed } = lookAtCache();
  for (const path of loaded.filter(isOwn)) watch([cached.get(path)], path, WHOLLY);
  if (changed) return `the cache's entry for ${changed}`;
  if (settings !== before) return "a variable, a listener or the folder of the process";
  return change ?? (moreWork && `a ${moreWork} that is still active`);
}

/** Mocha makes `describe` and its kin anew for each file. */
function forgiveGlobals() {
  forgive(globalThis);
}

module.exports = { forgiveGlobals, isOwn, look, watchImports, watchProcess, watchRoot };
