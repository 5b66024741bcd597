// A watcher is told how far mocha has got: with its search, its loading of each file, and each file's cases.
"use strict";

const { join } = require("node:path");
const { journals, settings } = require("../../probes/watch/journal.cjs");

/** It does for a run in which nothing is recorded, and shows what a watcher is told. */
const IDLE = {
  beginSearch() {},
  endSearch(_root, _isDivisible) {},
  beginLoad(_file) {},
  endLoad(_file, _tests) {},
  beginRun(_hasEpilogue) {},
  /** The cases of `file` run from now on, or with none, code of the whole run. */
  turnTo(_file, _isOutOfOrder) {},
  /** Returns the marks of what the file used. */
  endFile: (_file) => [],
};

/** What runs while files are loaded is captured for no one of them. */
function collecting() {
  const { checkpoint } = require("../../probes/capture/counts.cjs");
  const { endFile, turnTo } = require("../../probes/capture/files.cjs");
  return {
    ...IDLE,
    turnTo(file) {
      checkpoint();
      turnTo(file ?? "");
    },
    endFile(file) {
      const { test } = settings.capture;
      checkpoint();
      turnTo(file);
      endFile();
      turnTo(test);
      return [];
    },
  };
}

/** `folder` holds the mocha that this process is. */
function startWatching(folder) {
  if (!journals.current) return IDLE;
  require("../../probes/watch/children.cjs").claim();
  const { version } = require(join(folder, "package.json"));
  const program = join(folder, "bin", "mocha.js");
  journals.current.note("runtime", process.execPath, "Node", process.versions.node, version, program);
  return settings.capture ? collecting() : require("./mocha-usage.cjs").recording(folder);
}

module.exports = { startWatching };
