// Has mocha load every file and run the chosen ones, and tells what becomes of each.
"use strict";
/* oxlint-disable no-underscore-dangle -- These are mocha's names. */

const { writeSync } = require("node:fs");
const { resolve } = require("node:path");
const { inspect } = require("node:util");
const { positionOf, request, send } = require("../../probes/channel.cjs");

// Taken now, since a test may replace it.
const { bigint: now } = process.hrtime;

const textOf = (error) => (typeof error?.stack === "string" ? error.stack : inspect(error));

function describeError(error) {
  const text = textOf(error);
  const message = String(error?.message ?? "");
  return text.includes(message) ? text : `${message}\n${text}`;
}

function titleOf(runnable) {
  return runnable.titlePath().filter(Boolean).join(" > ");
}

function testsIn(item) {
  return item.type === "test" ? [item] : [...item.tests, ...item.suites.flatMap(testsIn)];
}

/** One run of mocha. An item is a test or a suite at the top level of a file. */
class Run {
  #mocha;
  #watcher;
  /** The file whose loading added each item. */
  #owners = new Map();
  /** By chosen file that is not over yet: `{items, seconds, hasCases}`. */
  #open = new Map();
  #settled = new WeakSet();
  #current;
  #currentItem;
  #since;

  constructor(mocha, watcher) {
    this.#mocha = mocha;
    this.#watcher = watcher;
    // Workers share files out by chance, and a delayed suite is defined when no file is being loaded.
    this.isDivisible = !mocha.options.delay && !Run.isParallel(mocha);
  }

  static isParallel({ options }) {
    return Boolean(options.parallel) && !(options.jobs < 2);
  }

  tell(event, file, fact) {
    send({ event, test: positionOf("", file) ?? null, ...fact });
  }

  /** Leaves out the files that the gate does not have. `always` are those of `--file`. */
  narrow(always) {
    const mocha = this.#mocha;
    const within = request.within && new Set([...request.within, ...always.map((path) => resolve(path))]);
    mocha.files = mocha.files.filter((file) => within?.has(file) ?? true);
    const chosen = mocha.files.filter((file) => positionOf("", file) !== undefined);
    for (const file of chosen) this.#open.set(file, { items: [], seconds: 0, hasCases: false });
    if (Run.isParallel(mocha)) mocha.files = chosen;
    this.#watcher.endSearch(mocha.suite, this.isDivisible);
  }

  async load(loadFiles) {
    const root = this.#mocha.suite;
    let loading;
    root.on("pre-require", (_context, file) => {
      loading = file;
      this.#watcher.beginLoad(file);
    });
    root.on("post-require", (_context, file) => {
      const items = [...root.tests, ...root.suites].filter((item) => !this.#owners.has(item));
      for (const item of items) this.#owners.set(item, file);
      this.#open.get(file)?.items.push(...items);
      this.#watcher.endLoad(file, items.flatMap(testsIn));
    });
    try {
      await loadFiles();
    } catch (error) {
      this.tell("error", loading, { message: describeError(error) });
      throw error;
    }
  }

  /** Before the root's hooks and the global fixtures run. */
  choose() {
    const root = this.#mocha.suite;
    const hasEpilogue = root._afterAll.length > 0 || this.#mocha.hasGlobalTeardownFixtures();
    if (hasEpilogue) writeSync(2, "truegreen: a hook or a teardown follows the last test file\n");
    this.#watcher.beginRun(hasEpilogue);
    if (!this.isDivisible) return;
    const isChosen = (item) => !this.#owners.has(item) || this.#open.has(this.#owners.get(item));
    root.tests = root.tests.filter(isChosen);
    root.suites = root.suites.filter(isChosen);
  }

  follow(runner) {
    const root = this.#mocha.suite;
    const turn = (item) => this.isDivisible && item.parent === root && this.#turnTo(item);
    runner.prependListener("suite", turn).prependListener("test", turn);
    runner.prependListener("hook", (hook) => root._afterAll.includes(hook) && this.#turnTo(undefined));
    runner.on("pass", (test) => this.#settle(test, { outcome: "passed", retried: test.currentRetry() > 0 }));
    runner.on("pending", (test) => this.#settle(test, { outcome: "skipped" }));
    runner.on("fail", (runnable, error) => this.#fail(runnable, describeError(error)));
    runner.prependListener("end", () => {
      this.#turnTo(undefined);
      for (const file of this.#open.keys()) this.#close(file);
      send({ event: "finish" });
    });
  }

  #fileOf(runnable) {
    if (!this.isDivisible) return runnable.file;
    let item = runnable.retriedTest?.() ?? runnable;
    while (item.parent && !item.parent.root) item = item.parent;
    return this.#owners.get(item);
  }

  #settle(test, fact) {
    const file = this.#fileOf(test);
    this.#settled.add(test.retriedTest?.() ?? test).add(test);
    if (this.#open.has(file)) this.#open.get(file).hasCases = true;
    this.tell("case", file, { title: titleOf(test), ...fact });
  }

  #fail(runnable, message) {
    const file = this.#fileOf(runnable);
    if (runnable.type === "test" && this.#open.has(file)) this.#settle(runnable, { outcome: "failed", message });
    else this.tell("error", file, { title: titleOf(runnable), message });
  }

  #turnTo(item) {
    const file = this.#owners.get(item?.retriedTest?.() ?? item);
    const [before, itemBefore] = [this.#current, this.#currentItem];
    this.#currentItem = item;
    if (file === before) return;
    this.#current = file;
    const state = this.#open.get(before);
    if (state) state.seconds += Number(now() - this.#since) / 1e9;
    this.#watcher.turnTo(file, item?.type === "test");
    if (state && state.items.at(-1) === itemBefore) this.#close(before);
    if (file) this.tell("start", file);
    this.#since = now();
  }

  #close(file) {
    const { grep, invert } = this.#mocha.options;
    const state = this.#open.get(file);
    const tests = this.isDivisible ? state.items.flatMap(testsIn) : [];
    for (const test of tests.filter((one) => !this.#settled.has(one))) {
      const isFiltered = grep && grep.test(test.fullTitle()) === Boolean(invert);
      this.#settle(test, { outcome: isFiltered ? "skipped" : "unknown" });
    }
    for (const mark of this.#watcher.endFile(file)) this.tell("used", file, mark);
    this.tell("end", file, { seconds: state.seconds, helper: !state.hasCases });
    this.#open.delete(file);
  }
}

/** Takes over `mocha`, which is about to search for its files. */
function drive(mocha, options, watcher) {
  const run = new Run(mocha, watcher);
  const { loadFilesAsync, run: start } = mocha;
  const always = options.file ?? [];
  mocha.bail(false);
  // A whole stack tells a case that failed from one whose import did.
  Object.assign(mocha.options, { bail: false, forbidOnly: true, fullTrace: true });
  if (request.partial) mocha.options.failZero = false;
  watcher.beginSearch();
  mocha.loadFilesAsync = (...given) => {
    run.narrow(always);
    return run.load(() => loadFilesAsync.apply(mocha, given));
  };
  mocha.run = (...given) => {
    if (Run.isParallel(mocha)) run.narrow(always);
    run.choose();
    const runner = start.apply(mocha, given);
    run.follow(runner);
    return runner;
  };
}

module.exports = { drive };
