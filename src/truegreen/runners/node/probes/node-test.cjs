// Watches one node:test file from inside its process. It is loaded both as a preload and as a reporter.
"use strict";

const { createHook } = require("node:async_hooks");
const { readFileSync } = require("node:fs");
const { inspect } = require("node:util");
const { request, send } = require("../../probes/channel.cjs");
const { unwatched } = require("../../probes/watch/journal.cjs");

const tell = (event, fact) => send({ event, test: 0, ...fact });
const isOurs = (word) => word.includes(__filename) || word.startsWith("--test-reporter");

function textOf(error) {
  if (error?.code === "ERR_ASSERTION") return String(error.stack); // Its properties only repeat the diff.
  return typeof error === "string" ? error : inspect(error, { depth: 4 });
}

// node:test's own objects for tests and suites. They alone know which tests were filtered out.
const registered = [];
let eventLoopRanDry = false;
let reportIsWhole = false;
let hasAsserted = () => false;

function observe() {
  // A process that the test forks would inherit these.
  process.execArgv = process.execArgv.filter((word) => !isOurs(word));
  createHook({
    init(_id, type, _trigger, resource) {
      if (type !== "Test") return;
      registered.push(resource);
      // As under `node --test`, an `only` is then reported and hides nothing.
      if (registered[0].harness?.isFilteringByOnly) registered[0].harness.isFilteringByOnly = false;
    },
  }).enable();
  if (!unwatched(() => readFileSync(process.argv[1], "utf8")).includes("node:test")) hasAsserted = watchAssertions();
  process.on("uncaughtExceptionMonitor", (error) => tell("thrown", { message: textOf(error) }));
  process.on("beforeExit", () => (eventLoopRanDry = true));
  process.on("exit", conclude);
  tell("start");
}

/** For a plain script: returns a test of whether any function of node:assert has been called. */
function watchAssertions() {
  if (!process.features.inspector) return () => false;
  const session = new (require("node:inspector").Session)();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
  const isCheck = /^(ok|strict|fail|ifError|throws|rejects|match|doesNot\w+|\w*[eE]qual)$/;
  return () => {
    let functions = [];
    session.post("Profiler.takePreciseCoverage", (_error, coverage) => {
      functions = coverage?.result.find(({ url }) => url === "node:assert")?.functions ?? [];
    });
    return functions.some(({ functionName, ranges }) => isCheck.test(functionName) && ranges[0].count > 0);
  };
}

function conclude() {
  const [root, ...tests] = registered;
  if (root?.only) tell("only", { message: "The option --test-only is set." });
  const filtersByName = /--test-(name|skip)-pattern/.test(`${process.execArgv} ${process.env.NODE_OPTIONS}`);
  for (const { name } of tests.filter(({ filtered }) => filtered)) {
    tell("case", { outcome: filtersByName ? "skipped" : "unknown", title: name });
  }
  if (!root && hasAsserted()) tell("case", { outcome: "passed" });
  const exitWasForced = process.execArgv.includes("--test-force-exit");
  if (root ? reportIsWhole && (eventLoopRanDry || exitWasForced) : eventLoopRanDry) tell("end");
}

function tellResult(type, { name, details, file, line, skip, todo }, parents) {
  const title = [...parents, name].join(" > ");
  const { error } = details;
  if (skip !== undefined || todo !== undefined) {
    tell("case", { outcome: "skipped", title });
  } else if (type === "test:pass") {
    if (details.type !== "suite") tell("case", { outcome: "passed", title });
  } else if (error?.failureType !== "subtestsFailed") {
    const message = `${textOf(error?.cause ?? error?.message)}\n    in ${file}:${line}`;
    const isAround = details.type === "suite" || ["hookFailed", "cancelledByParent"].includes(error?.failureType);
    tell(isAround ? "error" : "case", { outcome: "failed", title, message });
  }
}

// oxlint-disable-next-line require-yield -- The spec reporter writes the text.
async function* reporter(source) {
  const open = [];
  for await (const { type, data } of source) {
    if (type === "test:start") {
      open[data.nesting] = data.name;
    } else if (type === "test:pass" || type === "test:fail") {
      tellResult(type, data, open.slice(0, data.nesting));
    } else if (type === "test:plan" && data.nesting === 0) {
      reportIsWhole = true;
    } else if (type === "test:diagnostic" && data.message.startsWith("'only' and 'runOnly' require")) {
      tell("only", { message: `${data.file}:${data.line}` });
    } else if (type === "test:diagnostic" && /^(Error|Warning): .* asynchronous activity/.test(data.message)) {
      tell("error", { message: data.message });
    }
  }
}

if (request?.tests) observe();

module.exports = reporter;
