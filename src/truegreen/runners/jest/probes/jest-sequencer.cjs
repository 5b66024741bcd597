// Jest shows its sequencer every test file that it found. This one lists them, or keeps those asked for.
"use strict";

const { request, send, positionOf } = require("../../probes/channel.cjs");
const { original, withLastingCache } = require("./jest-config.cjs");
const { describeSuite } = require("./jest-facts.cjs");
const { beginClosing, search } = require("../../probes/watch/jest.cjs");

const positionOfTest = ({ context, path }) => positionOf(context.config.truegreen.name, path);

module.exports = class Sequencer {
  #options;
  #own;

  constructor(options) {
    this.#options = options;
  }

  async sort(found) {
    search.isOn = false;
    if (!request.tests) {
      send(describeSuite(original, found));
      process.exit(0);
    }
    const wanted = found.filter((test) => positionOfTest(test) !== undefined);
    const { testSequencer } = original.globalConfig;
    const Own = await original.requireAsJest("jest-util").requireOrImportModule(testSequencer);
    this.#own = new Own(this.#options);
    // oxlint-disable-next-line unicorn/no-array-sort -- Not an array.
    const sorted = await this.#own.sort(wanted);
    // No sooner, since that cache holds the timings of earlier runs, which a fresh clone lacks.
    for (const context of new Set(wanted.map((test) => test.context))) {
      const paths = wanted.filter((test) => test.context === context).map(({ path }) => path);
      context.config = withLastingCache(context.config, paths);
    }
    const isOursToOrder = !request.own_order && testSequencer.includes("/@jest/test-sequencer/");
    return isOursToOrder ? sorted.toSorted((a, b) => positionOfTest(a) - positionOfTest(b)) : sorted;
  }

  /** Jest calls this once the reporters are done, and before the global teardown. */
  cacheResults(tests, results) {
    beginClosing();
    return this.#own.cacheResults(tests, results);
  }
};
