// Asks ts-jest's type checker which files can bear on the modules of a test file.
// Where its internals are not as expected nothing is said, and all that it has read then counts whole.
"use strict";
/* oxlint-disable no-underscore-dangle -- These are ts-jest's names. */

const { filesOnStack } = require("./callers.cjs");
const { isLent, isWatched } = require("./journal.cjs");

const TRANSFORMER = /\/node_modules\/ts-jest\/dist\/(legacy\/)?ts-jest-transformer\.js$/;
const CHECKER = /\/node_modules\/typescript\/lib\/typescript\.js$/;
const PASSES_CALLS_ON = /^node:|\/node_modules\/(typescript|lodash|lodash\.memoize|graceful-fs)\//;
// The second is its logger, through which it has the checker read.
const TS_JEST = /\/node_modules\/(ts-jest|bs-logger)\//;
const TYPESCRIPT = /\.([cm]?ts|tsx)$/;
const JAVASCRIPT = /\.([cm]?js|jsx)$/;

const isOfTree = (path) => isWatched(path) && !isLent(path);

/** The kind of fact for a use that ts-jest's checker makes of the tree. Nothing for any other use. */
function checkersKind(kind, path, from) {
  if (!CHECKER.test(from) || !isOfTree(path)) return undefined;
  let own;
  if (kind === "listed") own = "scanned";
  if (kind === "read" && TYPESCRIPT.test(path)) own = "checked";
  if (kind === "read" && path.endsWith("/package.json")) own = "probed";
  if (!own) return undefined;
  const user = filesOnStack(kind === "listed" ? 60 : 20).files.find((file) => !PASSES_CALLS_ON.test(file));
  return TS_JEST.test(user ?? "") ? own : undefined;
}

/** What ts-jest keeps for one project. It has an entry for each set of options that has been used. */
function compilersOf(config) {
  const transformers = Object.keys(require.cache).filter((path) => TRANSFORMER.test(path));
  const all = transformers.flatMap((path) => require.cache[path].exports.TsJestTransformer._cachedConfigSets);
  return all.filter(({ jestConfig }) => jestConfig.value.truegreen.name === config.truegreen.name);
}

/** Any other code that takes part in compiling may look at anything. ts-jest's one transformer hoists mocks. */
function isPlain({ resolvedTransformers, babelJestTransformer, compilerModule, parsedTsConfig }) {
  const { before, after } = resolvedTransformers;
  const hasPlugin = parsedTsConfig.options.plugins?.some((plugin) => plugin.transform);
  const isTypeScript = Object.values(require.cache).some(
    ({ filename, exports }) => exports === compilerModule && CHECKER.test(filename),
  );
  const hasHooks = babelJestTransformer || process.env.TS_JEST_HOOKS;
  return before.length === 1 && after.length === 0 && isTypeScript && !hasPlugin && !hasHooks;
}

/** Whether files that do not import this one can see something of it. */
function isGlobal(file) {
  if (file.fileName.endsWith(".json")) return false;
  const addsToOthers = file.moduleAugmentations.length > 0 || file.symbol?.globalExports || file.jsGlobalAugmentations;
  return Boolean(addsToOthers) || !(file.externalModuleIndicator || file.commonJsModuleIndicator);
}

/** The files that the imports of this one have led to. TypeScript 5.3 moved that to the program. */
function importsOf(program, file) {
  const names = [];
  const add = (found) => names.push((found?.resolvedModule ?? found)?.resolvedFileName);
  if (program.forEachResolvedModule) program.forEachResolvedModule(add, file);
  else if (file.imports.length > 0 || file.moduleAugmentations.length > 0) file.resolvedModules.forEach(add);
  const imported = names.filter(Boolean).map((name) => program.getSourceFile(name));
  // Of two copies of a package, one stands for the other.
  return [...imported, file.redirectInfo?.redirectTarget].filter(Boolean);
}

/** Nothing if the program lacks one of `modules`, as when another worker has compiled it. */
function reachedIn(program, modules) {
  const { allowJs } = program.getCompilerOptions();
  const checked = modules.filter((path) => TYPESCRIPT.test(path) || (allowJs && JAVASCRIPT.test(path)));
  const starts = checked.map((path) => program.getSourceFile(path));
  if (starts.includes(undefined)) return undefined;
  const reached = new Set([...starts, ...program.getSourceFiles().filter(isGlobal)]);
  for (const file of reached) {
    for (const imported of importsOf(program, file)) reached.add(imported);
  }
  return [...reached];
}

const typescript = (paths) => paths.filter((path) => TYPESCRIPT.test(path));
const namesInTree = (files) => files.map(({ fileName }) => fileName).filter(isOfTree);

/** The files of the tree in a compiler's program: all, those that `modules` reach, and those that its config names. */
function filesOf({ configSet, compiler }, modules) {
  if (!isPlain(configSet)) return undefined;
  if (configSet.isolatedModules) return { all: [], reached: [], roots: [] };
  const program = compiler._compilerInstance._languageService.getProgram();
  const reached = reachedIn(program, modules);
  if (!reached) return undefined;
  const all = namesInTree(program.getSourceFiles());
  const named = new Set(configSet.parsedTsConfig.fileNames);
  const roots = all.filter((path) => named.has(path) && !configSet.isTestFile(path));
  return { all, reached: namesInTree(reached), roots };
}

function filesOfProject(config, modules) {
  try {
    const compilers = compilersOf(config);
    return compilers.length === 1 ? filesOf(compilers[0], modules) : undefined;
  } catch {
    return undefined;
  }
}

/** For when a test file is over. `modules` are those of the tree that were compiled for it. */
function noteTypes(journal, config, modules) {
  const files = filesOfProject(config, modules);
  if (!files) return;
  for (const path of files.all) {
    if (!TYPESCRIPT.test(path)) journal.note("read", path);
  }
  journal.note("types", "", typescript(files.reached), typescript(files.roots), typescript(files.all));
}

module.exports = { checkersKind, noteTypes };
