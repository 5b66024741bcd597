// Learns from V8 which functions never ran. It resets no count that other code reads, so the project's own
// coverage is unharmed.
"use strict";

const { existsSync, renameSync, writeFileSync } = require("node:fs");
const { fileURLToPath } = require("node:url");
const { guarded, isLent, isWatched, journals, newName, settings } = require("./journal.cjs");
const { noteLoader } = require("./loader.cjs");
const { fileOf, sources } = require("./scripts.cjs");
const { spy } = require("./wrap.cjs");

/** By script id: `{name, length, functions}`. Each function has its range, and whether it ever ran. */
const scripts = new Map();
const stored = new Map();
let post;
// Set once counting has been stopped by other code. Nothing can be said of what runs after that.
let blind = !process.features.inspector || process.execArgv.some((word) => word.includes("test-coverage"));
// Set once other code has started counting, in a mode that is not ours to change.
let isCounting = Boolean(process.env.NODE_V8_COVERAGE);
let isShared = isCounting;
let isConnected = false;
// The highest id of a script that `takeNewScripts` has been told of.
let lastTaken = 0;

/** Other sessions start, read and stop the same counts, so they are saved before each such step. */
function watchOtherSessions() {
  if (blind) return;
  const { Session } = require("node:inspector");
  const [session, send, counting] = [new Session(), Session.prototype.post, new WeakSet()];
  post = (...given) => {
    if (!isConnected) session.connect();
    isConnected = true;
    send.call(session, ...given);
  };
  const before = guarded(([method], other) => {
    if (/^Profiler\.(start|take)PreciseCoverage$/.test(method)) {
      collect();
      counting.add(other);
      isCounting = true;
      isShared = true;
    } else if (/^Profiler\.(stopPreciseCoverage|disable)$/.test(method)) {
      blind = true;
    }
  });
  spy(Session.prototype, "post", before);
  spy(Session.prototype, "disconnect", (_, other) => (blind ||= counting.has(other)));
  if (isCounting) spy(require("node:v8"), "stopCoverage", () => (blind = true));
}

/** Only the scripts that are compiled after this can be told about. */
function startCounting() {
  if (blind || isCounting) return;
  isCounting = true;
  post("Profiler.enable");
  post("Profiler.startPreciseCoverage", { callCount: false, detailed: false });
}

function collect() {
  if (blind || !isCounting) return;
  let found;
  post("Profiler.getBestEffortCoverage", (_error, coverage) => (found = coverage?.result));
  blind = !found;
  addScripts(scripts, found ?? []);
}

/**
 * The scripts that have been compiled and run since the last call. None if that is not known.
 * V8 then tells no more of them, and lets go of their realms. So they must be done with, and the counts ours alone.
 */
function takeNewScripts() {
  if (blind || isShared || !isCounting) return [];
  let found = [];
  post("Profiler.takePreciseCoverage", (_error, coverage) => (found = coverage?.result ?? []));
  const fresh = found.filter(({ scriptId }) => Number(scriptId) > lastTaken);
  for (const { scriptId } of fresh) lastTaken = Math.max(lastTaken, Number(scriptId));
  const taken = new Map();
  addScripts(taken, fresh);
  return [...taken.values()];
}

function addScripts(known, reported) {
  for (const { scriptId, url, functions } of reported) {
    const name = url.startsWith("file:///") ? fileURLToPath(url) : url;
    if (!isWatched(name) || isLent(name)) continue;
    if (!known.has(scriptId)) known.set(scriptId, { name, functions: new Map() });
    merge(known.get(scriptId), functions);
  }
}

function merge(script, functions) {
  // A script whose top level shows no run has lost its counts, or began before they did.
  const [top] = functions[0].ranges;
  if (top.startOffset === 0 && top.count > 0) script.length ??= top.endOffset;
  for (const { ranges } of functions) {
    const [{ startOffset: start, endOffset: end, count }] = ranges;
    const key = `${start}-${end}`;
    if (count > 0 || !script.functions.has(key)) script.functions.set(key, { start, end, ran: count > 0 });
  }
}

/**
 * The start and end of each stretch in which nothing ran, in order. The range of a class's initialiser takes in
 * methods that may have run, and may be the whole body of an arrow that did, so no stretch has its first character.
 */
function idleStretches({ functions }) {
  const ordered = [...functions.values()].toSorted((a, b) => b.start - a.start || a.end - b.end);
  const idle = [];
  let nextRun = Infinity;
  for (const { start, end, ran } of ordered) {
    if (ran) nextRun = start;
    else if (end <= nextRun) idle.push([start + 1, end]);
  }
  return idle.toReversed();
}

/** Puts a text where the adapter finds it, once for all workers, and returns its name. */
function store(id, source, map) {
  if (stored.has(source)) return stored.get(source);
  // An inline map is most of the text, and follows from the rest.
  const cut = source.lastIndexOf("\n//# sourceMappingURL=data:");
  const hash = require("node:crypto").createHash("sha1").update(`${id} ${source.length} `);
  const name = `source-${hash.update(cut < 0 ? source : source.slice(0, cut)).digest("hex")}`;
  if (!existsSync(`${settings.folder}/${name}`)) {
    const draft = `${settings.folder}/${newName()}`;
    const comment = map && `\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}`;
    writeFileSync(draft, source + (comment ?? ""));
    renameSync(draft, `${settings.folder}/${name}`);
  }
  stored.set(source, name);
  return name;
}

function noteScript(script, mapOf) {
  const path = sources.has(script.name) ? fileOf(script.name) : script.name;
  const texts = [...(sources.get(script.name) ?? [])].filter(({ length }) => length === script.length);
  const idle = idleStretches(script);
  if (blind || !script.length || (sources.has(script.name) && texts.length !== 1)) {
    journals.current.note("loaded", path);
  } else {
    const text = texts.length > 0 && idle.length > 0 ? store(script.name, texts[0], mapOf?.(script.name)) : null;
    journals.current.note("ran", path, text, script.length, idle, sources.has(script.name));
  }
}

/** Notes what has run of each script so far. `mapOf` gives a source map that is not inside its script. */
const noteFunctions = guarded((mapOf, runnersSettings) => {
  noteLoader(journals.current, runnersSettings);
  collect();
  for (const script of scripts.values()) noteScript(script, mapOf);
});

module.exports = { idleStretches, noteFunctions, startCounting, store, takeNewScripts, watchOtherSessions };
