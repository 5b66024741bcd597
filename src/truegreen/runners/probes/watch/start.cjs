// Preloaded into every Node process and thread of a run, to note what it uses, or else to collect its coverage.
"use strict";

const { Journal, journals, settings } = require("./journal.cjs");

const RUNNER_PROBES = {
  "vitest main": "./vitest-main.cjs",
  "vitest pooled": "./vitest-worker.cjs",
  "jest main": "./jest.cjs",
  "jest pooled": "./jest.cjs",
};

function start() {
  const { syncBuiltinESMExports } = require("node:module");
  const { claim, watchChildren } = require("./children.cjs");
  const journal = new Journal(settings.name);
  journals.current = journal;
  try {
    require("./loader.cjs").watchHooks();
    require("./files.cjs").watchFiles();
    require("./natives.cjs").watchNatives();
    require("./addons.cjs").watchAddons();
    require("./lookups.cjs").watchNodeResolver();
    require("./stacks.cjs").watchStacks();
    require("./scripts.cjs").watchScripts();
    watchChildren();
    if (settings.role === "child" || settings.role === "pooled") claim();
    if (settings.role === "child") watchFunctions();
    if (settings.role === "hooks") require("./callers.cjs").takeFilesWhole();
    const runners = RUNNER_PROBES[`${settings.runner} ${settings.role}`];
    if (runners) require(runners);
    syncBuiltinESMExports();
  } catch (error) {
    journal.spoil();
    throw error;
  }
}

function watchFunctions() {
  const { noteFunctions, startCounting, watchOtherSessions } = require("./coverage.cjs");
  watchOtherSessions();
  startCounting();
  require("./wrap.cjs").afterExit(noteFunctions);
}

try {
  if (settings?.capture) require("../capture/start.cjs");
  else if (settings) start();
} catch {
  // The journal is missing, which says that nothing is known. The test must still run.
}
