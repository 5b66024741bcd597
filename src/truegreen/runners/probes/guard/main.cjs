// Calls a guard's adapter with each case that truegreen has made, and reports what happened. It judges nothing.
"use strict";

const { pathToFileURL } = require("node:url");
const { isAsyncFunction } = require("node:util").types;
const { request, send } = require("../channel.cjs");
const clock = require("./clock.cjs");
const { decode, encode } = require("./wire.cjs");

const exit = process.exit.bind(process);
// A stub hangs from here on, which ends a retry that has no end of its own.
const MOST_CALLS = 1000;
const HANGS = { how: "hangs" };
/** Whether the adapter is declared `async`, or has returned a promise. Its stubs then return promises too. */
let isAsync = false;

function textOf(error) {
  if (!(error instanceof Error)) return require("node:util").inspect(error);
  return `${error.name}${typeof error.code === "string" ? ` [${error.code}]` : ""}: ${error.message}`;
}

/** Ends only if a signal among the arguments is aborted, as a request does. */
function hang(args) {
  clock.hurry();
  const signal = args.flatMap((arg) => [arg, arg?.signal]).find((found) => found instanceof AbortSignal);
  signal?.throwIfAborted();
  return new Promise((_, reject) => signal?.addEventListener("abort", () => reject(signal.reason)));
}

/** A function that gives `answers` in turn, and notes in `calls` how many it had given at each call. */
function stub(answers, calls) {
  let given = 0;
  const next = () => (calls.length < MOST_CALLS ? answers[Math.min(calls.push(given), answers.length) - 1] : HANGS);
  function give({ how, value, trouble }) {
    given += 1;
    if (trouble) clock.hurry();
    if (how === "returns") return decode(value);
    throw how === "throws" ? new Error("it failed") : new DOMException("it timed out", "TimeoutError");
  }
  if (!isAsync) return () => give(next());
  return async (...args) => {
    const answer = next();
    await clock.turn();
    return answer.how === "hangs" ? hang(args) : give(answer);
  };
}

/** Resolves when nothing is left that could end the adapter's wait. */
let onIdle;
const idle = () => new Promise((resolve) => (onIdle = () => resolve({ stuck: true })));
process.on("beforeExit", () => onIdle?.());

async function ending(adapter, args) {
  let returned;
  try {
    returned = adapter(...args);
    isAsync ||= typeof returned?.then === "function";
    returned = await returned;
  } catch (error) {
    return { threw: textOf(error) };
  }
  return { returned: encode(returned) };
}

async function call(adapter, step, store) {
  const calls = [];
  const made = { store: () => store, stub: (answers) => stub(answers, calls) };
  const args = step.map((sent) => decode(sent, made));
  const end = await Promise.race([ending(adapter, args), idle()]);
  await clock.settle();
  return { ...end, calls, arguments: args.map((arg) => encode(arg)) };
}

/** A case starts again if it shows that the adapter had the wrong kind of stub. */
async function runCase(adapter, steps) {
  const [store, seen, wasAsync] = [{}, [], isAsync];
  // oxlint-disable-next-line no-await-in-loop -- One call at a time.
  for (const step of steps) seen.push(await call(adapter, step, store));
  return isAsync !== wasAsync && seen.some(({ calls }) => calls.length > 0) ? runCase(adapter, steps) : seen;
}

async function load() {
  // A loader such as ts-node teaches only `require` a new ending.
  const isTaught = request.file.endsWith(".ts") && require.extensions[".ts"] && request.has_own_loader;
  const loaded = isTaught ? require(request.file) : await import(pathToFileURL(request.file).href);
  const adapter = loaded[request.function] ?? loaded.default?.[request.function];
  if (typeof adapter !== "function") throw new TypeError("the file exports no function of that name");
  return adapter;
}

async function main() {
  const adapter = await load().catch((error) => {
    console.error(error);
    send({ unloadable: textOf(error) });
    exit(1);
  });
  send({});
  isAsync = isAsyncFunction(adapter);
  // oxlint-disable-next-line no-await-in-loop -- One case at a time.
  for (const steps of request.cases) send({ steps: await runCase(adapter, steps) });
  // A pool or a server that the adapter's imports left open is no reason to wait.
  exit();
}

main();
