// Tells a tool's own read of a manifest from any other. The planner knows which fields such a tool heeds.
"use strict";

const { callerSite } = require("./callers.cjs");
const { settings } = require("./journal.cjs");

const MANIFEST = /\/(package|[tj]sconfig[^/]*)\.json$/;

/**
 * For each process, the files and the functions that read a manifest only to find or to compile code.
 * A reader that is missing here is taken to see every byte, which costs only reruns.
 */
const IN_VITE = [
  ["(rolldown-)?vite/dist/", "loadPackageData|hasWorkspacePackageJSON|search|parseFile"],
  ["tsconfck/", "parseFile"],
];
const IN_VITEST = [
  ["(vitest|vite-node)/dist/", "config|resolveProjectName|read|findNearestPackageData|lookupPackageScopeType"],
];
const IN_JEST = [["jest-(config|resolve)/build/"]];
const IN_MOCHA = [["mocha/lib/cli/options"], ["yargs/build/"]];
const IN_BABEL = [["@babel/core/lib/config/files/"], ["browserslist/node.js"]];
const ANYWHERE = [["tsx/dist/"]];
const READERS = {
  "vitest main": [...IN_VITEST, ...IN_VITE, ...IN_BABEL],
  "vitest pooled": IN_VITEST,
  "jest main": [...IN_JEST, ...IN_BABEL],
  "mocha main": [...IN_MOCHA, ...IN_BABEL],
  "jest pooled": [...IN_JEST, ...IN_BABEL],
};

// A bundler tells functions of one name apart as `name$1`.
const readers = [...(READERS[`${settings?.runner} ${settings?.role}`] ?? []), ...ANYWHERE].map(([file, names]) => ({
  file: new RegExp(`/node_modules/${file}(?!.*/node_modules/)`),
  name: new RegExp(`^(${names ?? ".*"})(\\$\\d+)?$`),
}));

/** Whether the code that is reading this path is a known tool, and the path is a manifest. */
function isToolsOwnRead(path) {
  const site = MANIFEST.test(path) && callerSite();
  if (!site) return false;
  return readers.some(({ file, name }) => file.test(site.getFileName()) && name.test(site.getFunctionName() ?? ""));
}

module.exports = { isToolsOwnRead };
