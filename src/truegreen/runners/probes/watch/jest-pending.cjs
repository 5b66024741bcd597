// Tells whether a test file has left work behind. Jest's process lives on, so that may still call any of its functions.
"use strict";
/* oxlint-disable no-underscore-dangle -- It is Node's name. */

const { spyAfter } = require("./wrap.cjs");

const TIMERS = ["setTimeout", "setInterval", "setImmediate"];
// Jest has these of its own, to report with. A file's timers are followed one by one.
const JESTS_OWN = /^(Timeout|Immediate|PipeWrap|TTYWrap|(Simple)?WriteWrap)$/;
const activeResources = process.getActiveResourcesInfo?.bind(process);

const countRequests = () => activeResources().filter((kind) => !JESTS_OWN.test(kind)).length;

/** Returns a function that says whether a timer, a request, a socket or a child has been left since. */
function watchPendingWork(realm) {
  if (!activeResources) return () => true;
  const before = countRequests();
  const timers = [];
  for (const name of TIMERS) spyAfter(realm, name, (_, timer) => timers.push(timer));
  // A browser's timers are numbers, and end with its window.
  return () => countRequests() > before || timers.some((timer) => timer?._destroyed === false);
}

module.exports = { watchPendingWork };
