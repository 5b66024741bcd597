// A stack shows line numbers, which any edit can move. So to look at one is to read each module that it names.
"use strict";

const util = require("node:util");
const { fileURLToPath } = require("node:url");
const { dispatch, filesOnStack, isTool } = require("./callers.cjs");
const { doubt, guarded, isLent, isWatched } = require("./journal.cjs");
const { fileOf } = require("./scripts.cjs");
const { spy } = require("./wrap.cjs");

const { apply, defineProperty } = Reflect;
const RealError = Error;
const nodesFormatter = Error.prepareStackTrace;
// These read the stack of an error that they make or report. Node's other code, such as `inspect`, acts for its caller.
const REPORTS = /^node:(assert|internal\/(assert|modules|test_runner))/;
// It takes the stack of every module that loads it, only to say in a warning where a deprecated function was called.
const WARNS = /\/node_modules\/depd\/index\.js$/;

/** Whether the nearest code that did more than pass the call on is the project's, or a library's that it uses. */
function isForTheTest(files) {
  const reader = files.find((file) => REPORTS.test(file) || !file.startsWith("node:"));
  return reader !== undefined && !isTool(reader) && !WARNS.test(reader);
}

const noteShown = guarded((names) => {
  for (const name of names) {
    const path = name.startsWith("file:///") ? fileURLToPath(name) : fileOf(name);
    if (isWatched(path) && !isLent(path)) dispatch.route("read", path, "node:vm");
  }
});

/** V8 has a stack formatted when it is first looked at, and Node then asks for `prepareStackTrace`. */
const isFormattingForTheTest = guarded(() => {
  const { files, isFormatting } = filesOnStack(24);
  return isFormatting && isForTheTest(files);
});

function noting(format) {
  if (typeof format !== "function") {
    doubt("it looks at a stack trace");
    return format;
  }
  return function prepareStackTrace(error, sites) {
    noteShown(sites.map((site) => site.getFileName() ?? ""));
    return apply(format, this, [error, sites]);
  };
}

/** Each realm has an `Error` of its own. Code that gets or sets the property finds its own value there. */
function watchErrors(owner) {
  let format = owner.prepareStackTrace;
  function get() {
    // Node falls back on the main realm's, and then on its own.
    if (typeof format !== "function" && owner !== RealError) return format;
    return isFormattingForTheTest() ? noting(format ?? nodesFormatter) : format;
  }
  function set(value) {
    if (this === owner) format = value;
    else defineProperty(this, "prepareStackTrace", { value, configurable: true, enumerable: true, writable: true });
  }
  defineProperty(owner, "prepareStackTrace", { get, set, configurable: true });
}

const noteCallSites = guarded(() => {
  const { files } = filesOnStack(200);
  if (isForTheTest(files)) noteShown(files);
});

function watchStacks() {
  watchErrors(RealError);
  spy(util, "getCallSites", noteCallSites);
}

module.exports = { watchErrors, watchStacks };
