// A Playwright reporter that describes the suite, or sends each scenario's result once its retries are over.
"use strict";

const { relative } = require("node:path");
const { request, send, positionOf } = require("../../probes/channel.cjs");

const REFUSAL = "origin guard";
const UNPROBED = "truegreen's probe does not reach the workers. Add to NODE_OPTIONS, and do not replace it.";
// A scenario may be declared in a helper, so its own location need not be its file's.
const fileSuiteOf = (node) => (node.parent.parent.parent ? fileSuiteOf(node.parent) : node);
const titleOf = (test) => test.titlePath().slice(3).filter(Boolean).join(" > ");
const positionOfFile = (suite) => positionOf(suite.project().name, suite.location.file);

function textOf({ stack, message, value, location }) {
  const place = location ? `\n    at ${location.file}:${location.line}` : "";
  const text = stack || message || String(value);
  return location && text.includes(location.file) ? text : text + place;
}

/** A scenario that was left out because another one failed also has the status `skipped`. */
function outcomeOf(test) {
  const last = test.results.at(-1);
  if (test.outcome() === "unexpected") return "failed";
  if (!last || last.status !== test.expectedStatus) return "unknown";
  return last.status === "skipped" ? "skipped" : "passed";
}

function messageOf({ results, expectedStatus }) {
  const { errors, status } = results.findLast((result) => result.status !== "skipped");
  return errors.map(textOf).join("\n\n") || `It ended as ${status}, and was expected to end as ${expectedStatus}.`;
}

/** Tells of the trace and the screenshots of an attempt that failed, or that followed one. */
function sendAttachments(test, title, { expectedStatus }, { attachments, retry, status }) {
  if (test === undefined || (status === expectedStatus && retry === 0)) return;
  for (const { name: kind, path } of attachments) {
    if (!path || (kind !== "trace" && kind !== "screenshot")) continue;
    const attachment = { title, kind, path: relative(process.env.TRUEGREEN_ARTIFACTS, path).toWellFormed() };
    send({ event: "attached", test, attachment });
  }
}

/** A reporter has no other way to keep the scenarios from starting. */
function refuseForeignServer(config) {
  const taken = require("./preload.cjs").settings?.takenPorts ?? [];
  const message = require("./web-servers.cjs").foreignServer(config, taken);
  if (!message) return;
  send({ event: "error", message });
  process.exit(1);
}

module.exports = class Reporter {
  #config;
  #root;
  #errors = [];
  /** The scenarios whose failure was sent at once. */
  #told = new Set();
  /** By position: the scenarios of each file, and those of them that are not over. */
  #files = new Map();

  printsToStdio() {
    return false;
  }

  onBegin(config, root) {
    [this.#config, this.#root] = [config, root];
    if (request?.tests && !this.#errors.length && !require("./preload.cjs").takeCharge()) {
      send({ event: "error", message: UNPROBED });
    }
    if (request?.tests) refuseForeignServer(config);
    for (const test of request?.tests ? root.allTests() : []) {
      const position = positionOfFile(fileSuiteOf(test));
      if (position === undefined) continue;
      if (!this.#files.has(position)) this.#files.set(position, { all: [], waiting: new Set() });
      this.#files.get(position).all.push(test);
      this.#files.get(position).waiting.add(test);
    }
  }

  onError(error) {
    this.#errors.push(error);
    if (!request?.tests) return;
    const test = request.tests.findIndex(({ file }) => file === error.location?.file);
    send({ event: "error", test: test < 0 ? undefined : test, message: textOf(error) });
  }

  onTestBegin(scenario) {
    const test = positionOfFile(fileSuiteOf(scenario));
    if (test !== undefined) send({ event: "start", test });
  }

  onTestEnd(scenario, result) {
    const suite = fileSuiteOf(scenario);
    const test = positionOfFile(suite);
    // A file that was not asked for runs where another project depends on it.
    const title = test === undefined ? `${suite.title} > ${titleOf(scenario)}` : titleOf(scenario);
    for (const { name, body } of result.attachments) {
      if (name === REFUSAL) send({ event: "error", test, title, message: body.toString() });
    }
    sendAttachments(test, title.toWellFormed(), scenario, result);
    const isOver = result.retry >= scenario.retries;
    if (isOver && scenario.outcome() === "unexpected") {
      const failedIn = (hooks) => result.steps.some((step) => step.title === hooks && step.error);
      const failedAfter = failedIn("After Hooks") && result.errors.length === 1;
      const isAround = test === undefined || failedIn("Before Hooks") || failedAfter;
      send({ event: isAround ? "error" : "case", test, outcome: "failed", title, message: messageOf(scenario) });
      this.#told.add(scenario);
    }
    // In a serial group, a scenario that has passed is run again if a later one fails.
    const file = this.#files.get(test);
    if (!file) return;
    if (isOver || result.status === scenario.expectedStatus) file.waiting.delete(scenario);
    const willRetry = file.all.some(({ results, retries, expectedStatus }) => {
      const last = results.at(-1);
      return last && last.status !== expectedStatus && last.retry < retries;
    });
    if (file.waiting.size === 0 && !willRetry) this.#end(test);
  }

  onEnd({ status }) {
    if (!request) return undefined;
    if (!request.tests) {
      send(this.#description());
      return { status: "passed" };
    }
    for (const [test, { all }] of this.#files) if (all.some(({ results }) => results.length > 0)) this.#end(test);
    if (status === "passed" || status === "failed") send({ event: "finish" });
    return undefined;
  }

  #end(test) {
    const { all } = this.#files.get(test);
    this.#files.delete(test);
    for (const scenario of all.filter((one) => !this.#told.has(one))) {
      const outcome = outcomeOf(scenario);
      const message = outcome === "failed" ? messageOf(scenario) : "";
      send({ event: "case", test, outcome, title: titleOf(scenario), message, retried: scenario.results.length > 1 });
    }
    const milliseconds = all.flatMap(({ results }) => results).reduce((sum, { duration }) => sum + duration, 0);
    send({ event: "end", test, seconds: Math.max(0, milliseconds) / 1000 });
  }

  #description() {
    const { configFile, globalSetup, globalTeardown } = this.#config;
    const projects = new Map();
    for (const suite of this.#root.suites) {
      const { name, dependencies, teardown } = suite.project();
      if (!projects.has(name)) projects.set(name, { name, tests: [], companions: [] });
      projects.get(name).tests.push(...suite.suites.map(({ location }) => location.file));
      projects.get(name).companions.push(...dependencies, ...(teardown ? [teardown] : []));
    }
    return {
      projects: [...projects.values()],
      configs: configFile ? [configFile] : [],
      setup: [globalSetup, globalTeardown].flat().filter(Boolean),
      broken: this.#errors.map(({ location }) => location?.file ?? ""),
    };
  }
};
