// In a vitest worker: tells the reporter how far the journal had come when each file was over.
"use strict";

const { dispatch } = require("./callers.cjs");
const { noteFunctions, startCounting, watchOtherSessions } = require("./coverage.cjs");
const { isLent, journals } = require("./journal.cjs");
const { atEndOfFile } = require("./vitest-file.cjs");

function mark(mapOf) {
  noteFunctions(mapOf);
  return journals.current.mark();
}

watchOtherSessions();
dispatch.route = (kind, subject) => {
  journals.current.note(kind, subject);
  if (kind !== "compiled" || isLent(subject)) return;
  // No sooner, so that vitest itself starts at full speed.
  startCounting();
  atEndOfFile(globalThis, mark);
};
