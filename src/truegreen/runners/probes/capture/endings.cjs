// Saves the counts before this thread ends: by exiting, by a signal that can be caught, or by being terminated.
"use strict";
/* oxlint-disable no-underscore-dangle -- `process._kill` is Node's name. */

const { signals } = require("node:os").constants;
const { setImmediate } = require("node:timers");
const threads = require("node:worker_threads");
const { guarded, journals, newName } = require("../watch/journal.cjs");
const { afterExit, spy, wrap } = require("../watch/wrap.cjs");
const { checkpoint } = require("./counts.cjs");

const KEY = "truegreen.capture";
const ENDING_SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"];
const [COUNTING, ASKED, ENDED] = [1, 2, 3];
const PATIENCE_MS = 10_000;
const kill = process._kill?.bind(process);
/** Shared with the thread that started this one. */
const state = new Int32Array((!threads.isMainThread && threads.getEnvironmentData(KEY)) || new ArrayBuffer(4));
/** By thread id, the state of each thread that this one started. */
const started = new Map();
const handles = new Map();
let session;

const save = guarded((next = ENDED) => {
  saveThreads();
  checkpoint();
  journals.current.note("over", newName());
  Atomics.store(state, 0, next);
  Atomics.notify(state, 0);
});

function saveThreads() {
  for (const id of started.keys()) saveThread(id);
}

/** The inspector interrupts a thread even while that is busy, or waits. Only the main thread can have it do so. */
const saveThread = guarded((id) => {
  const theirs = started.get(id);
  if (!threads.isMainThread || !theirs || Atomics.compareExchange(theirs, 0, COUNTING, ASKED) !== COUNTING) return;
  const params = { expression: `process[Symbol.for("${KEY}")]()` };
  const message = JSON.stringify({ id: 1, method: "Runtime.evaluate", params });
  let sessionId;
  function listen({ params: attached }) {
    if (attached.workerInfo.workerId === String(id)) sessionId = attached.sessionId;
  }
  session.on("NodeWorker.attachedToWorker", listen);
  session.post("NodeWorker.enable", { waitForDebuggerOnStart: false });
  session.off("NodeWorker.attachedToWorker", listen);
  if (sessionId) {
    session.post("NodeWorker.sendMessageToWorker", { sessionId, message });
    Atomics.wait(theirs, 0, ASKED, PATIENCE_MS);
  }
  session.post("NodeWorker.disable");
});

function watchThreads() {
  spy(threads.Worker.prototype, "terminate", (_, worker) => saveThread(worker.threadId));
  wrap(threads, "Worker", {
    construct(Worker, given, kind) {
      const theirs = new Int32Array(new SharedArrayBuffer(4));
      threads.setEnvironmentData(KEY, theirs.buffer);
      const worker = Reflect.construct(Worker, given, kind);
      started.set(worker.threadId, theirs);
      return worker;
    },
  });
}

/** Lets a signal that nothing else listens for end the process, as it would have. */
function giveWayTo(name) {
  if (process.listenerCount(name) > 0) return false;
  save();
  handles.get(name)?.stop();
  return true;
}

/** Node offers the class of its signal handles nowhere else. */
function signalClass() {
  let Signal;
  const init = (_id, type, _trigger, handle) => type === "SIGNALWRAP" && (Signal = handle.constructor);
  const hook = require("node:async_hooks").createHook({ init }).enable();
  process.on("SIGHUP", init).off("SIGHUP", init);
  hook.disable();
  return Signal;
}

/** Not listeners, since code that counts those would take the signal for handled. */
function prepareHandles() {
  const Signal = signalClass();
  // Listeners may hear of a signal before our handle does, and remove themselves.
  const handled = new Set();
  spy(process, "emit", ([name]) => {
    if (!handles.has(name)) return;
    handled.add(name);
    setImmediate(() => handled.delete(name)).unref();
  });
  for (const name of ENDING_SIGNALS) {
    const handle = new Signal();
    handle.onsignal = () => handled.delete(name) || (giveWayTo(name) && kill(process.pid, signals[name]));
    handle.unref();
    handles.set(name, handle);
  }
}

/** A process that is busy cannot heed a signal that it catches, so none is caught until there is something to lose. */
function onScript() {
  if (Atomics.compareExchange(state, 0, 0, COUNTING) !== 0) return;
  for (const [name, handle] of handles) handle.start(signals[name]);
}

function saveAtEnd(ours) {
  session = ours;
  Object.defineProperty(process, Symbol.for(KEY), { value: () => save(COUNTING) });
  afterExit(() => save());
  for (const name of ["reallyExit", "abort", "execve"]) spy(process, name, () => save());
  spy(process, "_kill", ([pid, number]) => {
    const name = [...ENDING_SIGNALS, "SIGKILL"].find((known) => signals[known] === number);
    if (pid === process.pid && name && threads.isMainThread) giveWayTo(name);
  });
  watchThreads();
  if (threads.isMainThread) prepareHandles();
}

module.exports = { onScript, saveAtEnd, saveThreads };
