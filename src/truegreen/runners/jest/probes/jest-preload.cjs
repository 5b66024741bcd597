// Loaded through NODE_OPTIONS. In the process that turns out to be jest, it amends the resolved config.
// Arguments could only replace the project's reporters, sequencer and worker count, unseen.
"use strict";
/* oxlint-disable no-underscore-dangle -- Module._load is Node's name. */

const Module = require("node:module");

const load = Module._load;

function loadWatchingForJest(name, parent, ...rest) {
  const loaded = load.call(this, name, parent, ...rest);
  if (name !== "jest-config" || !parent?.filename.includes("@jest/core")) return loaded;
  Module._load = load;
  if (require("../../probes/watch/journal.cjs").journals.current) {
    require("../../probes/watch/children.cjs").claim();
    require("../../probes/watch/runner.cjs").noteJest();
  }
  process.env.NODE_OPTIONS = process.env.NODE_OPTIONS?.replace(/ ?--require "[^"]*jest-preload\.cjs"/, "") ?? "";
  if (!process.env.NODE_OPTIONS) delete process.env.NODE_OPTIONS;
  const { readAmendedConfigs } = require("./jest-config.cjs");
  const requireAsJest = Module.createRequire(parent.filename);
  const readConfigs = (...given) => readAmendedConfigs(loaded.readConfigs, requireAsJest, ...given);
  return { __esModule: true, ...loaded, readConfigs };
}

Module._load = loadWatchingForJest;
