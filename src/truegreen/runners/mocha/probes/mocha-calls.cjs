// Learns from V8 which functions have run since it was last asked, since all of mocha's files share their modules.
"use strict";

const { fileURLToPath } = require("node:url");
const { isLent, isWatched, journals } = require("../../probes/watch/journal.cjs");
const { noteLoader } = require("../../probes/watch/loader.cjs");
const { sources } = require("../../probes/watch/scripts.cjs");
const { spy } = require("../../probes/watch/wrap.cjs");

/** By id, each script that has run since counting began: `{path, isOwn, length}`. The project's are its own. */
const scripts = new Map();
// To read the counts is to reset them, so they are left alone where other code wants them.
let isCounting = process.features.inspector && !process.env.NODE_V8_COVERAGE;
let send;

/** Puts a question to V8's inspector. */
function ask(method, parameters) {
  let answer;
  send(method, parameters, (error, result) => (answer = { error, result }));
  if (answer.error) throw answer.error;
  return answer.result;
}

function startCounting() {
  if (!isCounting) return;
  const { Session } = require("node:inspector");
  const session = new Session();
  session.connect();
  send = Session.prototype.post.bind(session);
  spy(Session.prototype, "post", ([method]) => (isCounting &&= !String(method).startsWith("Profiler.")));
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
}

function scriptOf({ scriptId, url, functions: [first] }) {
  if (!scripts.has(scriptId)) {
    const path = url.startsWith("file:///") ? fileURLToPath(url) : url;
    const [{ startOffset, endOffset, count }] = first.ranges;
    // One whose top level shows no run began before the counting did.
    const isWhole = startOffset === 0 && count > 0 && first.functionName === "";
    scripts.set(scriptId, { path, isOwn: isWatched(path) && !isLent(path), length: isWhole ? endOffset : 0 });
  }
  return scripts.get(scriptId);
}

/**
 * The stretches in which nothing ran: between the functions that did, and those of their own that V8 calls idle. No
 * such function's stretch has its first character, since a class's initialiser may be the whole body of an arrow.
 */
function idleStretches(functions, length) {
  const ranges = functions.map((one) => one.ranges[0]).toSorted((a, b) => a.startOffset - b.startOffset);
  const ran = ranges.filter(({ count }) => count > 0);
  const idle = [];
  let reached = 0;
  for (const { startOffset, endOffset } of ran) {
    if (startOffset > reached) idle.push([reached, startOffset]);
    reached = Math.max(reached, endOffset);
  }
  if (reached < length) idle.push([reached, length]);
  for (const { startOffset: start, endOffset: end, count } of ranges) {
    const holdsRun = ({ startOffset }) => start <= startOffset && startOffset < end;
    if (count === 0 && !ran.some(holdsRun)) idle.push([start + 1, end]);
  }
  return idle;
}

/**
 * Notes what has run of the project's scripts. Returns, by the id of each script that ran, a function that gives its
 * idle stretches. Returns nothing if that is not known.
 */
function noteCalls() {
  const journal = journals.current;
  if (!isCounting) {
    for (const { path, isOwn } of scripts.values()) if (isOwn) journal.note("loaded", path);
    return undefined;
  }
  noteLoader(journal);
  const { result } = ask("Profiler.takePreciseCoverage");
  const ran = new Map();
  for (const counts of result) {
    const { path, isOwn, length } = scriptOf(counts);
    let idle;
    const findIdle = () => (idle ??= idleStretches(counts.functions, length));
    ran.set(counts.scriptId, findIdle);
    if (!isOwn) continue;
    if (!length || sources.has(path)) journal.note("loaded", path);
    else journal.note("ran", path, null, length, findIdle(), false);
  }
  return ran;
}

module.exports = { ask, canCount: () => isCounting, noteCalls, scripts, startCounting };
