// Once a stub has failed or hung, fires the adapter's timers in their order without waiting for them.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const timers = require("node:timers");
const promises = require("node:timers/promises");

const { setTimeout: set, clearTimeout: clear, setImmediate: soon } = timers;
// So that a timer which sets itself again cannot keep a case going.
const MOST_FIRED = 200;
// How many quiet turns of the event loop show that the adapter is waiting for a timer, and not for a stub.
const QUIET_TURNS = 2;

/** The timers of this call that have yet to fire. */
const pending = new Map();
let [now, stubsAnswering] = [0, 0];
let isOver = false;
let hurrying;

const nextTurn = () => new Promise((resolve) => soon(resolve));

/** The turn of the event loop that an asynchronous stub takes to answer. */
async function turn() {
  stubsAnswering += 1;
  await nextTurn();
  stubsAnswering -= 1;
}

function setTimeout(action, delay, ...args) {
  const fire = () => {
    clearTimeout(timer);
    action.apply(timer, args);
  };
  const timer = set(fire, delay);
  pending.set(timer, { due: now + (Number(delay) || 0), fire });
  return timer;
}

function clearTimeout(timer) {
  pending.delete(timer);
  clear(timer);
}

function sleep(delay, value, { signal } = {}) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const timer = setTimeout(resolve, delay, value);
    signal?.addEventListener("abort", () => {
      clearTimeout(timer);
      reject(signal.reason);
    });
  });
}

function timeout(delay) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(new DOMException("it timed out", "TimeoutError")), delay).unref();
  return controller.signal;
}

async function fireAll() {
  for (let [fired, quiet] = [0, 0]; fired < MOST_FIRED; ) {
    // oxlint-disable-next-line no-await-in-loop -- Each timer sees what the one before it did.
    await nextTurn();
    quiet = stubsAnswering ? 0 : quiet + 1;
    if (quiet < QUIET_TURNS) continue;
    // An unreferenced timer that outlives the call, such as one that expires a cache, would not have fired in it.
    const waiting = [...pending].filter(([timer]) => !isOver || timer.hasRef()).map(([, found]) => found);
    const [first] = waiting.toSorted((a, b) => a.due - b.due);
    if (!first) break;
    [now, fired, quiet] = [first.due, fired + 1, 0];
    first.fire();
  }
  hurrying = undefined;
}

function hurry() {
  hurrying ??= fireAll();
}

/** Lets what a call has left running come to light: a retry on a timer, or a rejection that nothing handles. */
async function settle() {
  isOver = true;
  // oxlint-disable-next-line no-await-in-loop, no-unmodified-loop-condition -- Stubs and timers change both.
  for (let turns = 0; turns === 0 || ((hurrying || stubsAnswering) && turns < 10_000); turns++) await nextTurn();
  pending.clear();
  isOver = false;
}

setTimeout[Symbol.for("nodejs.util.promisify.custom")] = sleep;
for (const owner of [globalThis, timers]) Object.assign(owner, { setTimeout, clearTimeout });
promises.setTimeout = sleep;
AbortSignal.timeout = timeout;
syncBuiltinESMExports();

module.exports = { hurry, settle, turn };
