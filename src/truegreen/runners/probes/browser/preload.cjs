// Preloaded into each Node process of a Playwright run. It does next to nothing in one that never loads Playwright.
"use strict";
/* oxlint-disable no-underscore-dangle -- `Module._load` is Node's name. */

const Module = require("node:module");
const { wrap } = require("../watch/wrap.cjs");

const settings = JSON.parse(process.env.TRUEGREEN_PLAYWRIGHT ?? "null");

function watchLoads() {
  const adapted = new WeakSet();
  // Gives the running scenario, or throws.
  const runner = { info: undefined };
  wrap(Module, "_load", {
    apply(load, self, given) {
      const loaded = Reflect.apply(load, self, given);
      if (!/playwright/.test(given[0]) || Object(loaded) !== loaded) return loaded;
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

/** Chromium is told by a flag. This is for the web server, the wait for it, and the `request` fixture. */
function resolveToLoopback(name) {
  const dns = require("node:dns");
  const handler = {
    apply: (lookup, self, [host, ...rest]) => lookup.call(self, host === name ? "127.0.0.1" : host, ...rest),
  };
  for (const owner of [dns, dns.promises]) wrap(owner, "lookup", handler);
}

if (settings) watchLoads();
if (settings?.loopbackName) resolveToLoopback(settings.loopbackName);
