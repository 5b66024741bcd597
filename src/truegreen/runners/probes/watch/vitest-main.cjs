// In vitest's main process: keeps the search for tests, and the serving of modules, out of the journal.
"use strict";

const { caller, dispatch } = require("./callers.cjs");
const { claim } = require("./children.cjs");
const { Journal, isCommon, isLent, isWatched, journals, setAside, settings } = require("./journal.cjs");
const { watchViteResolver } = require("./lookups.cjs");
const { holdBack, noteHeldBack, packageOf } = require("./packages.cjs");
const { noteVitest } = require("./runner.cjs");
const { watchPlugins } = require("./vite-plugins.cjs");

const VITE = /\/node_modules\/(vite|rolldown-vite|vite-node|vitest|@vitejs\/plugin-[\w-]+)\/dist\//;
// It goes through every folder for vite-tsconfig-paths, and takes only the compilers' configs.
const FINDS_TSCONFIGS = /\/node_modules\/tsconfck\/src\/find-all\.js$/;
const SCRIPT = /\.[cm]?[jt]sx?$/;
// It counts for the tests that load a script which names it.
const SCRIPT_MAP = /\.[cm]?js\.map$/;
// A style sheet may be part of another, and is then no module of the test that depends on it.
const STYLE = /\.(css|pcss|postcss|s[ac]ss|less|styl(us)?)$/;

let served;
let searches = 0;

function servers() {
  return [...new Set([served, ...served.projects].map(({ vite }) => vite))];
}

/** From vitest 4, workers run a local environment and its imports in a way that no probe sees. */
function servedUnseen() {
  // oxlint-disable-next-line no-underscore-dangle -- It is vitest's name.
  const graphs = servers().map(({ environments }) => environments?.__vitest__?.moduleGraph);
  return graphs.flatMap((graph) => Array.from(graph?.fileToModulesMap.keys() ?? []));
}

/** Each worker notes the modules that it is served. */
function isServing(kind, path) {
  if (kind === "probed") return true;
  if (kind !== "read" || STYLE.test(path)) return false;
  if (SCRIPT_MAP.test(path) && !isLent(path)) return true;
  const environments = servers().flatMap((server) => Object.values(server.environments ?? {}));
  return SCRIPT.test(path) || environments.some(({ moduleGraph }) => moduleGraph.getModulesByFile(path)?.size > 0);
}

/** Whether this is what vite does to find a package's module, or to serve it. */
function isServingPackage(kind, subject) {
  if (!served || journals.current.name === "closing") return false;
  if (kind !== "package" && !(isLent(subject) && packageOf(subject))) return false;
  const isForImport = kind === "package" || subject.endsWith("/package.json") || isServing(kind, subject);
  return isForImport && VITE.test(caller());
}

function isRunnersOwn(kind, path, from) {
  if (searches > 0) return ["read", "listed", "probed", "measured"].includes(kind);
  // Each install rewrites pnpm's record, from which vite takes only where the store lies.
  if (path.endsWith("/node_modules/.modules.yaml")) return VITE.test(caller());
  // Until the runner is set up, it reads settings, and lists folders only to find them.
  return VITE.test(from) && (served ? isServing(kind, path) : kind === "listed");
}

dispatch.route = (given, subject, from) => {
  // Each run of this process writes the same, so no test depends on another for it.
  const kind = given === "written" ? "probed" : given;
  const isAboutCommon = kind !== "read" && isCommon(subject) && !isWatched(subject);
  if (isAboutCommon) return;
  if (kind === "listed" && FINDS_TSCONFIGS.test(from)) journals.current.note("probed", `${subject}/jsconfig.json`);
  else if (isRunnersOwn(kind, subject, from)) setAside(kind, subject);
  else if (isServingPackage(kind, subject)) holdBack(kind, subject);
  else journals.current.note(kind, subject);
};

/** Returns a function that names all that the process has used so far. `configs` were read unseen. */
function watchMain(vitest, configs) {
  const journal = journals.current;
  if (!journal) return () => ({});
  claim();
  noteVitest(vitest);
  if (settings.capture) return () => ({});
  for (const path of configs.filter(isWatched)) journal.note("loaded", path);
  served = vitest;
  for (const server of servers()) {
    watchViteResolver(server);
    watchPlugins(server);
  }
  const { close, globTestSpecifications } = vitest;
  vitest.globTestSpecifications = (...given) => {
    searches++;
    return globTestSpecifications.apply(vitest, given).finally(() => searches--);
  };
  vitest.close = (...given) => {
    journals.current = new Journal("closing");
    return close.apply(vitest, given);
  };
  return () => {
    for (const path of servedUnseen().filter(isWatched)) journal.note("loaded", path);
    noteHeldBack();
    return journal.mark();
  };
}

module.exports = { watchMain };
