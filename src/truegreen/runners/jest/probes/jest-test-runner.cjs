// Wraps jest-circus in each worker to see what a file uses, and what jest's results hide: `only`, and failing hooks.
"use strict";

const { watchFile, watchRunner } = require("../../probes/watch/jest.cjs");
const { settings } = require("../../probes/watch/journal.cjs");

watchRunner();

const titlesOf = ({ parent, name }) => (parent ? [...titlesOf(parent), name] : []);

module.exports = async function runFile(globalConfig, config, environment, runtime, test, ...rest) {
  const seen = { watched: false, focused: [], failedByHooks: [] };
  const ofHooks = new Set();
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    seen.watched = true;
    if (event.mode === "only") seen.focused.push(String(event.asyncError?.stack).replace(/^.*\n/, ""));
    if (event.name === "hook_failure") ofHooks.add(event.error);
    const errors = event.name === "test_done" ? event.test.errors : [];
    if (errors.length > 0 && errors.every((error) => ofHooks.has([error].flat()[0]))) {
      seen.failedByHooks.push(titlesOf(event.test).join(" > "));
    }
    return handle?.(event, state);
  };
  const own = require(config.truegreen.testRunner);
  const run = () => (own.default ?? own)(globalConfig, config, environment, runtime, test, ...rest);
  const [result, marks] = settings?.capture
    ? [await require("../../probes/capture/files.cjs").captureJestFile(runtime, test, run)]
    : await watchFile({ globalConfig, config, environment, runtime }, run);
  return Object.assign(result, { truegreen: { ...seen, marks } });
};
