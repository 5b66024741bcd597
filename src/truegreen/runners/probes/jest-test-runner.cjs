// Wraps jest-circus in each worker to see what a file uses, and `only`, which jest shows as a skip.
"use strict";

const { watchFile } = require("./watch/jest.cjs");
const { settings } = require("./watch/journal.cjs");

module.exports = async function runFile(globalConfig, config, environment, runtime, test, ...rest) {
  const seen = { watched: false, focused: [] };
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    seen.watched = true;
    if (event.mode === "only") seen.focused.push(String(event.asyncError?.stack).replace(/^.*\n/, ""));
    return handle?.(event, state);
  };
  const own = require(config.truegreen.testRunner);
  const run = () => (own.default ?? own)(globalConfig, config, environment, runtime, test, ...rest);
  const [result, marks] = settings?.capture
    ? [await require("./capture/files.cjs").captureJestFile(runtime, test, run)]
    : await watchFile(environment, run);
  return Object.assign(result, { truegreen: { ...seen, marks } });
};
