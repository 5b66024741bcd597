// In a vitest worker: tells the reporter how far the journal had come when each file was over.
"use strict";
/* oxlint-disable no-underscore-dangle -- It is vitest's name. */

const { dispatch } = require("./callers.cjs");
const { noteFunctions, startCounting, watchOtherSessions } = require("./coverage.cjs");
const { isLent, journals } = require("./journal.cjs");

const marked = new WeakSet();
// Vitest 5 keeps source maps apart from the code.
const mapOf = (id) => globalThis.__vitest_worker__.evaluatedModules?.getModuleById(id)?.meta?.sourceMap;

/** A file's state is settled after all its hooks and fixtures, and its `meta` is then read to be sent. */
function markAtEnd(file) {
  marked.add(file);
  let { meta } = file;
  let mark;
  function get() {
    if (!["pass", "fail", "skip", "todo"].includes(file.result?.state)) return meta;
    if (!mark) noteFunctions(mapOf);
    mark ??= journals.current.mark();
    return { ...meta, truegreen: mark };
  }
  function set(value) {
    meta = value;
  }
  Object.defineProperty(file, "meta", { get, set, enumerable: true, configurable: true });
}

watchOtherSessions();
dispatch.route = (kind, subject) => {
  journals.current.note(kind, subject);
  if (kind !== "compiled" || isLent(subject)) return;
  // No sooner, so that vitest itself starts at full speed.
  startCounting();
  const file = globalThis.__vitest_worker__?.current?.file;
  if (file && !marked.has(file)) markAtEnd(file);
};
