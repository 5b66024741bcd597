// Jest 27 gets its settings from a manifest by `require`, which would count as a use of every byte.
"use strict";
/* oxlint-disable no-underscore-dangle -- Module._load is Node's name. */

const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { journals, unwatched } = require("../../probes/watch/journal.cjs");

const LOADER = /\/node_modules\/jest-util\/build\/requireOrImportModule\.js$/;

/** It stays out of Node's cache, so any other code that requires it is seen to. Nothing if it does not parse. */
function readAsJest(path) {
  journals.current?.note("probed", path);
  try {
    return JSON.parse(unwatched(() => readFileSync(path, "utf8")));
  } catch {
    return undefined;
  }
}

/** Runs `action`, in which jest reads its configs. */
async function withManifestsReadAsJest(action) {
  const load = Module._load;
  let isReading = Boolean(journals.current);
  // It stays in place, since a config may put a hook of its own around it.
  Module._load = function (name, parent, ...rest) {
    const isOwnRead = isReading && /^\/.*\/package\.json$/.test(name) && LOADER.test(parent?.filename);
    return (isOwnRead && readAsJest(name)) || load.call(this, name, parent, ...rest);
  };
  try {
    return await action();
  } finally {
    isReading = false;
  }
}

module.exports = { withManifestsReadAsJest };
