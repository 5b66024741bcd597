// Collects coverage in this process or thread, which gets a folder of its own with a journal in it.
"use strict";

const { mkdirSync } = require("node:fs");
const { syncBuiltinESMExports } = require("node:module");
const { isMainThread } = require("node:worker_threads");
const { claim, watchChildren } = require("../watch/children.cjs");
const { Journal, journals, newName, settings } = require("../watch/journal.cjs");
const { lose, startCounting } = require("./counts.cjs");
const { onScript, saveAtEnd } = require("./endings.cjs");

function start() {
  // Processes that a shell starts all get the same settings, so the name in those will not do.
  const folder = `node-${newName()}`;
  mkdirSync(`${settings.folder}/${folder}`);
  journals.current = new Journal(`${folder}/journal`);
  const { role, runner, capture } = settings;
  const what = isMainThread ? ["node", ...process.argv.slice(1)].join(" ") : "a worker thread";
  journals.current.note("began", capture.test, capture.own, role, what, "node", process.versions.node);
  watchChildren();
  if (capture.marked) require("./readers.cjs").watchReaders();
  if (role !== "main") claim();
  try {
    // A pool's worker saves after each file, and may then be ended at will.
    const inPool = () => (runner === "vitest" ? require("./files.cjs").watchVitest() : () => {});
    saveAtEnd(startCounting(role === "pooled" ? inPool() : onScript));
  } catch (error) {
    lose(`counting could not start: ${error.message}`);
  }
  syncBuiltinESMExports();
}

// The thread of the module hooks is ended with no notice, and Deno has a way of its own.
if (settings.role !== "hooks" && !process.versions.deno) start();
