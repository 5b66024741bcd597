// Preloaded into each Node process of a Playwright run. It does next to nothing in one that never loads Playwright.
"use strict";
/* oxlint-disable no-underscore-dangle -- `Module._load` is Node's name. */

const Module = require("node:module");
const { wrap } = require("../../probes/watch/wrap.cjs");

const settings = JSON.parse(process.env.TRUEGREEN_PLAYWRIGHT ?? "null");
const SAVING_MS = 15_000;
const adapted = new Set();

function watchLoads() {
  // `info` gives the running scenario, or throws.
  const runner = { info: undefined };
  wrap(Module, "_load", {
    apply(load, self, given) {
      const loaded = Reflect.apply(load, self, given);
      if (!/playwright/.test(given[0]) || Object(loaded) !== loaded) return loaded;
      // Node warns of a property that is missing from a module that is still loading.
      const own = (name) => (name in loaded ? loaded[name] : undefined);
      if (own("test")?.info) runner.info = own("test").info;
      const chromium = own("chromium");
      if (chromium?.connectOverCDP && !adapted.has(chromium)) {
        adapted.add(chromium);
        require("./playwright.cjs").adapt(loaded, settings, runner);
      }
      return loaded;
    },
  });
}

/** Playwright ends a web server with SIGKILL, which leaves it no time to save its counts. */
function killGently() {
  wrap(process, "kill", {
    apply(kill, self, [pid, signal]) {
      if (pid > 0 || signal !== "SIGKILL") return kill.call(self, pid, signal);
      // By then the group may be gone. This gives an error's number, and throws nothing.
      setTimeout(() => process._kill(pid, require("node:os").constants.signals.SIGKILL), SAVING_MS).unref();
      return kill.call(self, pid, "SIGTERM");
    },
  });
}

/** For the main process. Returns whether this probe has its hold on Playwright, and will have in the workers. */
function takeCharge() {
  if (settings?.captures) killGently();
  const { NODE_OPTIONS: options = "", TRUEGREEN_PLAYWRIGHT: passedOn } = process.env;
  return adapted.size > 0 && options.includes(JSON.stringify(__filename)) && Boolean(passedOn);
}

if (settings) watchLoads();
if (settings?.loopbackName) require("../../probes/browser/loopback.cjs").resolveToLoopback(settings.loopbackName);

module.exports = { settings, takeCharge };
