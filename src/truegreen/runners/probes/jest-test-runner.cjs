// Wraps jest-circus in each worker to see `only`, which jest's results show as ordinary skips.
"use strict";

module.exports = async function runFile(globalConfig, config, environment, ...rest) {
  const seen = { watched: false, focused: [] };
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    seen.watched = true;
    if (event.mode === "only") seen.focused.push(String(event.asyncError?.stack).replace(/^.*\n/, ""));
    return handle?.(event, state);
  };
  const own = require(config.truegreen.testRunner);
  const result = await (own.default ?? own)(globalConfig, config, environment, ...rest);
  return Object.assign(result, { truegreen: seen });
};
