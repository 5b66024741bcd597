// Amends jest's resolved config, so that the other probes are in place and nothing is left out of a run.
"use strict";

const { mkdirSync } = require("node:fs");
const os = require("node:os");
const { join, relative } = require("node:path");
const { request } = require("../../probes/channel.cjs");
const { babelFacts, hasOnlyOwnPlugins } = require("./jest-facts.cjs");
const { withManifestsReadAsJest } = require("./jest-manifest.cjs");
const { search } = require("../../probes/watch/jest.cjs");

/** What the project itself configured, for the probes that jest loads later. */
const original = {};

async function readAmendedConfigs(readConfigs, requireAsJest, argv, projectPaths) {
  // Jest's command line looks at these again, and would neither exit nor set its status.
  Object.assign(argv, { watch: false, watchAll: false });
  const read = () => withManifestsReadAsJest(() => readConfigs(argv, projectPaths));
  const { globalConfig, configs, ...rest } = await withCores(request.workers, read);
  search.isOn = true;
  const names = projectNames(configs);
  Object.assign(original, { globalConfig, configs, names, argv, requireAsJest, loaded: Object.keys(require.cache) });
  const amended = configs.map((config, index) => amendProject(config, names[index]));
  return { ...rest, globalConfig: amendGlobal(globalConfig), configs: amended };
}

/** Unless the project says otherwise, jest starts one worker fewer than there are cores. */
async function withCores(workers, action) {
  const { availableParallelism, cpus } = os;
  os.availableParallelism = () => workers + 1;
  os.cpus = () => Array(workers + 1).fill(cpus()[0]);
  try {
    return await action();
  } finally {
    Object.assign(os, { availableParallelism, cpus });
  }
}

function projectNames(configs) {
  if (configs.length === 1) return [""];
  const names = configs.map(({ displayName, rootDir }) => displayName?.name ?? relative(process.cwd(), rootDir));
  return names.map((name, index) => (names.indexOf(name) === index ? name : `${name} (${index + 1})`));
}

function amendGlobal(config) {
  return Object.freeze({
    ...config,
    bail: 0,
    changedSince: undefined,
    ci: true,
    // Jest's own coverage would rewrite the code, or take our counts.
    collectCoverage: config.collectCoverage && !request.coverage,
    coverageThreshold: request.partial ? undefined : config.coverageThreshold,
    lastCommit: false,
    maxWorkers: request.serial ? 1 : config.maxWorkers,
    onlyChanged: false,
    onlyFailures: false,
    reporters: [...(config.reporters ?? [["default", {}]]), [join(__dirname, "jest-reporter.cjs"), {}]],
    shard: undefined,
    testSequencer: join(__dirname, "jest-sequencer.cjs"),
    updateSnapshot: "none",
    watch: false,
    watchAll: false,
    watchman: false,
  });
}

function amendProject(config, name) {
  return Object.freeze({
    ...config,
    testRunner: join(__dirname, "jest-test-runner.cjs"),
    transformIgnorePatterns: [...config.transformIgnorePatterns, "[/]jest-test-runner[.]cjs$"],
    truegreen: { name, testRunner: config.testRunner },
  });
}

/**
 * The lasting cache is for transforms whose output depends on the file and the options alone.
 * Jest would serve stale output after an edit to a local plugin, or to a type that ts-jest checked.
 */
function withLastingCache(config, files) {
  const byContent =
    config.transform.every(([, path]) => /\/node_modules\/(babel-jest|@swc\/jest)\//.test(path)) &&
    hasOnlyOwnPlugins(babelFacts(config, files));
  if (!byContent) return config;
  const cacheDirectory = join(request.cache, "jest");
  mkdirSync(cacheDirectory, { recursive: true });
  return Object.freeze({ ...config, cacheDirectory, transform: config.transform.map(withOurBabel) });
}

/** Babel may have other plugins for the files that the tests load. */
function withOurBabel(transform) {
  const [pattern, path] = transform;
  return path.includes("/babel-jest/") ? [pattern, join(__dirname, "jest-babel.cjs"), { transform }] : transform;
}

module.exports = { original, readAmendedConfigs, withLastingCache };
