// Preloaded into every Node process up to the one in which mocha runs tests. It waits for mocha to get that far.
"use strict";

const fs = require("node:fs");
const Module = require("node:module");
const { dirname, join, resolve } = require("node:path");
const { spy, spyAfter, wrap } = require("../../probes/watch/wrap.cjs");

const HELPERS = /\/lib\/cli\/run-helpers\.c?js$/;
const OWN_OPTION = ` --require ${JSON.stringify(__filename)}`;

/** What this process read before it loaded any of the project's code. */
const configs = new Set();
let hasBegun = false;
let request;
let watcher;

/** From here on, a mocha that this process starts or loads is some test's own. */
function begin(folder) {
  if (hasBegun) return;
  hasBegun = true;
  const rest = process.env.NODE_OPTIONS?.replace(OWN_OPTION, "").replace(OWN_OPTION.trim(), "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
  ({ request } = require("../../probes/channel.cjs"));
  if (request?.tests) watcher = require("./mocha-watchers.cjs").startWatching(folder);
}

function list(mocha, { require: requires = [], file = [], reporter, ui }) {
  const named = [...file, reporter, ui].filter((name) => typeof name === "string");
  require("../../probes/channel.cjs").send({
    tests: mocha.files.map((path) => resolve(path)),
    requires,
    setup: named.flatMap((name) => [name, `${name}.js`]),
    configs: [...configs].filter((path) => !path.endsWith("/package.json")),
    node_options: process.execArgv,
  });
  process.exit(0);
}

function takeOver([mocha, options]) {
  const asked = request;
  request = undefined;
  if (!asked) return;
  options.watch = false;
  if (asked.tests) {
    require("./mocha-run.cjs").drive(mocha, options, watcher);
    return;
  }
  // Mocha calls one of these as soon as it has found its files.
  mocha.loadFilesAsync = () => list(mocha, options);
  mocha.run = mocha.loadFilesAsync;
}

spy(fs, "readFileSync", ([path]) => hasBegun || (typeof path === "string" && configs.add(resolve(path))));

spyAfter(Module.prototype, "load", ([file]) => {
  if (hasBegun) return;
  configs.add(file);
  const helpers = HELPERS.test(file) && require.cache[file]?.exports;
  if (!helpers?.runMocha) return;
  spy(helpers, "handleRequires", () => begin(join(dirname(file), "../..")));
  wrap(helpers, "runMocha", {
    apply(runMocha, self, given) {
      takeOver(given);
      return Reflect.apply(runMocha, self, given);
    },
  });
});
