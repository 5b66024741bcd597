// Reads facts from jest's resolved config.
"use strict";

const { createRequire } = require("node:module");
const { dirname, join, resolve } = require("node:path");

const strings = (...values) => values.flat(2).filter((value) => typeof value === "string");
const SOURCE = /^(?!.*\/node_modules\/).*\.([cm]?[jt]sx?|vue)$/;
const CONFIG_NAMES = ["js", "ts", "mjs", "mts", "cjs", "cts", "json"].map((ending) => `jest.config.${ending}`);

/** The config files and plugins that Babel would use for these files. */
function babelFacts(config, files) {
  const [, transform, options] = config.transform.find(([, path]) => path.includes("/babel-jest/")) ?? [];
  if (!transform) return { configs: [], plugins: [] };
  const babel = createRequire(transform)("@babel/core");
  const { excludeJestPreset: _, ...babelOptions } = options ?? {};
  const caller = { name: "babel-jest", ...babelOptions.caller };
  const oneToAFolder = new Map(files.map((file) => [dirname(file), file]));
  try {
    const found = [...oneToAFolder.values()].map((filename) =>
      babel.loadPartialConfig({ cwd: config.rootDir, ...babelOptions, caller, filename, showIgnoredFiles: true }),
    );
    const items = found.flatMap(({ options: { plugins, presets } }) => plugins.concat(presets));
    return {
      configs: found.flatMap((partial) => Array.from(partial.files)),
      plugins: [...new Set(items.map((item) => item.file?.resolved ?? "inline-function"))],
    };
  } catch {
    // A config that is broken or asynchronous. The run itself reports the first kind.
    return { configs: [], plugins: ["unknown-resolver"] };
  }
}

/** The output of Babel's own plugins depends on the file and the options alone. */
function hasOnlyOwnPlugins({ plugins }) {
  return plugins.every((path) => path.includes("/node_modules/@babel/"));
}

/** The transforms whose patterns match any of these files. */
function transformsOf(config, files) {
  const matchesAny = (pattern) => files.some((file) => pattern.test(file));
  return config.transform.filter(([pattern]) => matchesAny(new RegExp(pattern))).map(([, path]) => path);
}

function describeSuite({ globalConfig, configs, names, argv, loaded, requireAsJest }, tests) {
  const files = [...loaded, ...strings(argv.config, globalConfig.projects).map((path) => resolve(path))];
  const roots = [globalConfig, ...configs].map(({ rootDir }) => rootDir);
  for (const folder of strings(process.cwd(), globalConfig.projects, roots)) {
    files.push(...["package.json", ...CONFIG_NAMES].map((name) => join(folder, name)));
  }
  const projects = configs.map((config, index) => {
    const own = tests.filter(({ context }) => context.config.truegreen.name === names[index]);
    const paths = own.map(({ path }) => path);
    const scripts = own[0]?.context.hasteFS.getAllFiles().filter((path) => SOURCE.test(path)) ?? [];
    const babel = babelFacts(config, [...scripts, ...paths]);
    files.push(...babel.configs, ...strings(globalConfig.filter));
    return {
      name: names[index],
      tests: paths,
      babel_plugins: babel.plugins,
      script_transforms: transformsOf(config, scripts),
      ...describeProject(globalConfig, config),
    };
  });
  const { version } = requireAsJest("jest-config/package.json");
  const limits = Object.values(globalConfig.coverageThreshold ?? {}).flatMap(Object.values);
  const hasThreshold = Boolean(globalConfig.collectCoverage) && limits.length > 0;
  return { projects, configs: files, version, has_threshold: hasThreshold };
}

function describeProject(globalConfig, config) {
  const own = ["setupFiles", "setupFilesAfterEnv", "snapshotSerializers", "snapshotResolver", "testEnvironment"];
  const shared = ["globalSetup", "globalTeardown", "testSequencer", "testResultsProcessor", "reporters"];
  const custom = {
    resolver: config.resolver,
    runner: !/\/jest-runner\/|^jest-runner$/.test(config.runner),
    haste: config.haste.hasteImplModulePath ?? config.haste.defaultPlatform,
  };
  const conditions = config.testEnvironment.includes("jsdom") ? ["browser"] : ["node", "node-addons"];
  return {
    root: config.rootDir,
    setup: strings(
      ...[...own, "globalSetup", "globalTeardown", "testRunner", "runner", "resolver"].map((key) => config[key]),
      ...shared.map((key) => globalConfig[key]),
    ),
    transforms: config.transform.map(([, path]) => path),
    mappings: config.moduleNameMapper.map(([pattern, targets]) => [pattern, strings(targets)]),
    conditions: config.testEnvironmentOptions.customExportConditions ?? conditions,
    extensions: config.moduleFileExtensions,
    module_paths: strings(config.modulePaths),
    module_directories: config.moduleDirectories,
    roots: config.roots,
    custom: Object.keys(custom).filter((key) => custom[key]),
  };
}

module.exports = { babelFacts, describeSuite, hasOnlyOwnPlugins };
