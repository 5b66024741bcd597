// A vitest reporter that lists the suite, or confines the run to the files asked for and reports on them.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import {
  builtInReporters,
  configFiles,
  configuredReporters,
  describeSuite,
  isIsolated,
  projectName,
} from "./vitest-config.mjs";
import { serveRounds } from "./vitest-rounds.mjs";

// Not imported: a config that inlines every dependency would have vite read it as an ES module.
const require = createRequire(import.meta.url);
const { request, send, positionOf } = require("../../probes/channel.cjs");

export default class Probe {
  #vitest;
  #markMain;
  #errorsSent = 0;
  #started = new Map();
  #ended = new Set();

  async onInit(vitest) {
    this.#vitest = vitest;
    // Arguments can select files only by substring, and only so many.
    vitest.specifications.getRelevantTestSpecifications = async (filters) => {
      const found = await vitest.globTestSpecifications(filters);
      if (request.rounds) await serveRounds(vitest, request.rounds, { send, begin: (next) => this.#begin(next, found) });
      return request.tests ? select(found) : list(vitest, found);
    };
    if (!request.tests) return;
    makeStrict(vitest);
    if (request.own_order) forgetEarlierRuns(vitest.cache);
    else keepOrder(vitest.config.sequence);
    shareCores(vitest);
    watchTeardown(vitest.logger);
    await restoreReporters(vitest);
    this.#markMain = require(`${request.probes}/watch/vitest-main.cjs`).watchMain(vitest, configFiles(vitest));
  }

  onTestModuleQueued(module) {
    const test = positionOfModule(module);
    this.#started.set(test, performance.now());
    if (test !== undefined) send({ event: "start", test });
  }

  onTestModuleCollected(module) {
    this.#endIfBroken(module);
  }

  onTestModuleEnd(module) {
    const test = positionOfModule(module);
    if (test === undefined || this.#ended.has(test)) return;
    this.#ended.add(test);
    for (const group of [module, ...module.children.allSuites()]) {
      for (const error of group.errors().filter(({ message }) => !message?.startsWith("No test suite found"))) {
        send({ event: "error", test, title: group.fullName, message: textOf(error) });
      }
    }
    for (const testCase of module.children.allTests()) send({ test, ...describeCase(testCase) });
    this.#sendUnhandled(this.#vitest.state.getUnhandledErrors());
    // A cancelled run marks the tests that it left out as skipped.
    if (this.#vitest.isCancelling) return;
    this.#sendUsage(test, module);
    const now = performance.now();
    send({ event: "end", test, seconds: (now - (this.#started.get(test) ?? now)) / 1000 });
  }

  onTestRunEnd(modules, errors) {
    for (const module of modules) this.#endIfBroken(module);
    this.#sendUnhandled(errors);
    const { added, updated } = this.#vitest.snapshot.summary;
    if (added + updated > 0) send({ event: "error", message: "A snapshot was written during the run." });
    send({ event: "finish" });
  }

  #begin(tests, specifications) {
    this.#ended.clear();
    this.#errorsSent = 0;
    return tests.flatMap((test) => specifications.filter((one) => positionOfSpecification(one) === test));
  }

  #sendUsage(test, { project, task }) {
    const pool = task.meta?.typecheck ? "typescript" : (task.pool ?? project.config.pool);
    const opaque = ["forks", "threads"].includes(pool) ? undefined : `vitest's ${pool} pool cannot be watched`;
    const leaves = isIsolated(project.config) ? undefined : "all";
    send({ event: "used", test, ...task.meta?.truegreen, opaque, only_opens: pool === "typescript", leaves });
    send({ event: "used", test, ...this.#markMain() });
    delete task.meta?.truegreen;
  }

  /** Vitest 3 reports no end for a file that it could not load, or that has no tests. */
  #endIfBroken(module) {
    if (module.errors().length > 0) this.onTestModuleEnd(module);
  }

  #sendUnhandled(errors) {
    for (const error of errors.slice(this.#errorsSent)) {
      const owners = request.tests.flatMap((asked, test) => (this.#raised(asked, error) ? [test] : []));
      for (const test of owners.length > 0 ? owners : [null]) {
        send({ event: "error", test, title: "unhandled error", message: textOf(error) });
      }
    }
    this.#errorsSent = errors.length;
  }

  /** In a shared worker, an error is laid to whichever file runs when it surfaces. */
  #raised({ file, project }, error) {
    const config = this.#vitest.projects.find(({ name }) => name === project)?.config;
    if (!config || !error?.VITEST_TEST_PATH) return false;
    return isIsolated(config) && file === resolve(config.root, error.VITEST_TEST_PATH);
  }
}

async function list(vitest, specifications) {
  send(await describeSuite(vitest, specifications));
  process.exit(0);
}

function positionOfSpecification({ project, pool, moduleId }) {
  return positionOf(projectName(project, pool), moduleId);
}

function positionOfModule({ project, task, moduleId }) {
  return positionOfSpecification({ project, moduleId, pool: task.meta?.typecheck ? "typescript" : task.pool });
}

function select(specifications) {
  const wanted = specifications.filter((specification) => positionOfSpecification(specification) !== undefined);
  if (request.own_order) return wanted;
  return wanted.toSorted((a, b) => positionOfSpecification(a) - positionOfSpecification(b));
}

function makeStrict(vitest) {
  for (const { config } of [vitest, ...vitest.projects]) {
    Object.assign(config, { allowOnly: false, bail: 0, watch: false, shard: undefined });
    config.snapshotOptions.updateSnapshot = "none";
    if (config.experimental?.preParse) config.experimental.preParse = false;
    if (request.partial && config.coverage) config.coverage.thresholds = undefined;
  }
  const coverage = vitest.coverageProvider?.resolveOptions();
  if (request.partial && coverage) coverage.thresholds = undefined;
}

/** Vitest only logs an error in a global teardown, and may still exit 0. */
function watchTeardown(logger) {
  const log = logger.error.bind(logger);
  logger.error = (first, ...rest) => {
    if (first === "error during close") send({ event: "error", title: "global teardown", message: textOf(rest[0]) });
    log(first, ...rest);
  };
}

/** Vitest orders files by their last results, which a fresh clone lacks. */
function forgetEarlierRuns(cache) {
  cache.getFileTestResults = () => undefined;
  // Its name from vitest 5 on.
  cache.getTestSpecificationResult = () => undefined;
}

function keepOrder(sequence) {
  if (sequence.sequencer.name !== "BaseSequencer") return;
  sequence.sequencer = class extends sequence.sequencer {
    sort(specifications) {
      return specifications;
    }
  };
}

function shareCores(vitest) {
  const configs = [vitest, ...vitest.projects].map(({ config }) => config);
  if (!request.serial && (process.env.VITEST_MAX_WORKERS || configs.some(setsParallelism))) return;
  const maxWorkers = request.serial ? 1 : request.workers;
  for (const config of configs) Object.assign(config, { maxWorkers, minWorkers: 1 });
}

function setsParallelism(config) {
  const serial = config.fileParallelism === false && !config.browser?.enabled;
  // Vitest 5 fills in a default, and notes whether it had to.
  return serial || (config.providedOptions?.maxWorkers ?? config.maxWorkers ?? config.minWorkers);
}

/** A project's own reporter may fail the run. Built-in ones only write, and stay off. */
async function restoreReporters(vitest) {
  const namedInArguments = [(vitest.config.cliOptions ?? vitest.config).reporter].flat().slice(0, -1);
  if (namedInArguments.some((name) => name !== "default")) return;
  const builtIn = await builtInReporters(vitest);
  const own = (await configuredReporters(vitest)).filter(([entry]) => !builtIn.has(entry));
  const restoring = own.map(async ([entry, options]) => {
    const reporter = typeof entry === "string" ? await loadReporter(vitest, entry, options) : entry;
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  });
  await Promise.all(restoring);
}

/** `name` is that of a package, or a path. */
async function loadReporter(vitest, name, options) {
  const path = resolve(vitest.config.root, name);
  const loaded = await vitest.import(name.startsWith(".") ? path : name);
  return new loaded.default(options);
}

function describeCase(testCase) {
  const { state, errors = [] } = testCase.result();
  // Hooks that threw never leave this state. The case's own error would come before theirs.
  const { beforeEach, afterEach } = testCase.task.result?.hooks ?? {};
  const isHooks = state === "failed" && (beforeEach === "run" || (afterEach === "run" && errors.length === 1));
  return {
    event: isHooks ? "error" : "case",
    outcome: ["passed", "failed", "skipped"].includes(state) ? state : "unknown",
    title: testCase.fullName,
    message: state === "failed" ? [...new Set(errors.map(textOf))].join("\n\n") : "",
    retried: testCase.diagnostic()?.retryCount > 0,
  };
}

function textOf(error) {
  if (typeof error?.message !== "string") return String(error);
  const frames = error.stacks?.length
    ? error.stacks.map(({ file, line, column }) => `    at ${file}:${line}:${column}`)
    : String(error.stack ?? "").match(/^\s+at .*/gm);
  const cause = error.cause?.message && `Caused by: ${error.cause.message}`;
  const parts = [`${error.name ?? "Error"}: ${error.message}`, error.diff, frames?.join("\n"), cause];
  return parts.filter(Boolean).join("\n");
}
