// Notes that a test may see a source as text, and so the marks in it.
"use strict";

const { dispatch, isTool } = require("../watch/callers.cjs");
const { watchFiles } = require("../watch/files.cjs");
const { isLent, journals, settings } = require("../watch/journal.cjs");
const { watchScripts } = require("../watch/scripts.cjs");

// It compiles what a spec imports, and starts the browser.
const PLAYWRIGHT = /\/node_modules\/(@playwright\/test|playwright|playwright-core)\//;
const SEES_TEXT = new Set(["read", "measured", "program", "git"]);

function route(kind, subject, from) {
  if (!SEES_TEXT.has(kind)) return;
  // A read from `node:vm` is an import of the file's text, or a look at a function's.
  if (from !== "node:vm" && (isTool(from) || PLAYWRIGHT.test(from))) return;
  const { test } = settings.capture;
  if (kind === "program" || kind === "git") journals.current.note("started", test);
  else if (!isLent(subject)) journals.current.note("saw", subject, test);
}

function watchReaders() {
  dispatch.route = route;
  watchFiles();
  watchScripts();
}

module.exports = { watchReaders };
