// Has V8 count each block that this thread runs, and writes the counts down when asked.
"use strict";

const { writeFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { guarded, journals, newName, settings } = require("../watch/journal.cjs");
const { spy, wrap } = require("../watch/wrap.cjs");
const { described, noteParsed } = require("./scripts.cjs");

const { stringify } = JSON;
const { byteLength } = Buffer;
const BLOCKS = { callCount: true, detailed: true };
// The project's own tool, such as c8, reads this folder. Taking counts resets them, so it is given what we took.
const theirFolder = process.env.NODE_V8_COVERAGE;
let send;
let written = 0;

function ask(method, parameters) {
  let answer;
  send(method, parameters, (error, result) => (answer = { error, result }));
  if (answer.error) throw answer.error;
  return answer.result;
}

/** `onScript` is called whenever a script with a name has been compiled. */
function startCounting(onScript) {
  const { Session } = require("node:inspector");
  const session = new Session();
  session.connect();
  send = Session.prototype.post.bind(session);
  let isCounting = false;
  const parsed = guarded(({ params }) => {
    if (!noteParsed(params)) return;
    if (isCounting) onScript();
    else lose(`${params.url} was loaded before counting began`);
  });
  session.on("Debugger.scriptParsed", parsed);
  ask("Debugger.enable");
  ask("Debugger.setSkipAllPauses", { skip: true });
  ask("Profiler.enable");
  ask("Profiler.startPreciseCoverage", BLOCKS);
  isCounting = true;
  shareWithOtherSessions(Session.prototype);
  return session;
}

function lose(why) {
  journals.current.note("lost", why);
}

const sourceOf = (scriptId) => ask("Debugger.getScriptSource", { scriptId }).scriptSource;

function write(result, mapOf) {
  const ours = result.flatMap((script) => described(script, sourceOf, mapOf));
  if (ours.length === 0) return;
  const [file, text] = [`${dirname(journals.current.name)}/${written++}.json`, stringify({ result: ours })];
  writeFileSync(`${settings.folder}/${file}`, text);
  journals.current.note("capture", "v8", file, byteLength(text), settings.capture.test);
}

/** Writes what has run since the last time. It speaks for `settings.capture.test`. */
const checkpoint = guarded((mapOf) => {
  const { result } = ask("Profiler.takePreciseCoverage");
  write(result, mapOf);
  if (!theirFolder) return;
  require("node:fs").mkdirSync(theirFolder, { recursive: true });
  writeFileSync(`${theirFolder}/coverage-${newName()}.json`, stringify({ result }));
});

/** Lets V8 drop the code that is no longer used. What was compiled so far loses its blocks. */
const countAfresh = guarded(() => {
  ask("Profiler.stopPreciseCoverage");
  ask("Profiler.startPreciseCoverage", BLOCKS);
});

function stopped() {
  checkpoint();
  lose("the test stopped V8's profiler, which does the counting");
}

/** All sessions of a thread share one set of counters, which any of them can reset or throw away. */
function shareWithOtherSessions(prototype) {
  const profiling = new WeakSet();
  wrap(prototype, "post", {
    apply(post, other, [method, ...rest]) {
      const callback = rest.find((given) => typeof given === "function");
      if (String(method).startsWith("Profiler.")) profiling.add(other);
      if (/^Profiler\.(stopPreciseCoverage|disable)$/.test(method)) stopped();
      if (method === "Profiler.startPreciseCoverage") {
        checkpoint();
        return post.call(other, method, BLOCKS, callback);
      }
      if (method !== "Profiler.takePreciseCoverage") return post.call(other, method, ...rest);
      return post.call(other, method, (error, taken) => {
        if (taken) guarded(write)(taken.result);
        callback?.(error, taken);
      });
    },
  });
  spy(prototype, "disconnect", (_, other) => profiling.has(other) && stopped());
  if (!theirFolder) return;
  spy(require("node:v8"), "takeCoverage", () => checkpoint());
  spy(require("node:v8"), "stopCoverage", stopped);
}

module.exports = { checkpoint, countAfresh, lose, startCounting };
