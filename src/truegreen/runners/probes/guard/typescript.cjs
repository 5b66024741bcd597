// Loads a TypeScript adapter with the project's own compiler, or else leaves its types to Node.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const modules = require("node:module");
const { dirname } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const TYPESCRIPT = /^file:.*\.[cm]?ts$/;

/** As in a bundler, `./a` and `./a.js` find `./a.ts`. */
function completed(specifier, parentURL) {
  if (!specifier.startsWith(".") || !TYPESCRIPT.test(parentURL)) return specifier;
  const endings = [".ts", ".js", "/index.ts", "/index.js"].map((ending) => specifier + ending);
  const written = /\.\w+$/.test(specifier) ? [specifier, specifier.replace(/js$/, "ts")] : [];
  return [...written, ...endings].find((candidate) => existsSync(new URL(candidate, parentURL))) ?? specifier;
}

function resolve(specifier, context, next) {
  return next(completed(specifier, context.parentURL), context);
}

/** The `require` of an imported CommonJS module asks no hook. */
function completeRequires() {
  /* oxlint-disable no-underscore-dangle -- It is Node's name. */
  const resolveFilename = modules._resolveFilename;
  modules._resolveFilename = function (specifier, parent, ...rest) {
    const parentURL = parent?.filename ? pathToFileURL(parent.filename).href : "";
    return resolveFilename.call(this, completed(specifier, parentURL), parent, ...rest);
  };
}

function compilerFor(url) {
  const requireThere = modules.createRequire(url);
  const isInstalled = requireThere.resolve.paths("typescript").some((folder) => existsSync(`${folder}/typescript`));
  const compiler = isInstalled ? requireThere("typescript") : undefined;
  return compiler?.transpileModule ? compiler : undefined;
}

/** The options of the nearest tsconfig, with all that it extends. */
function optionsFor(compiler, fileName) {
  const config = compiler.findConfigFile(dirname(fileName), compiler.sys.fileExists);
  if (!config) return {};
  const host = { ...compiler.sys, readDirectory: () => [], onUnRecoverableConfigFileDiagnostic() {} };
  return compiler.getParsedCommandLineOfConfigFile(config, {}, host)?.options ?? {};
}

/** Whether the project's own build makes CommonJS of this file. */
function isCommon(compiler, fileName, options) {
  if (!fileName.endsWith(".ts")) return fileName.endsWith(".cts");
  const { CommonJS, Node16, NodeNext } = compiler.ModuleKind;
  if (options.module >= Node16 && options.module <= NodeNext) {
    return compiler.getImpliedNodeFormatForFile(fileName, undefined, compiler.sys, options) === CommonJS;
  }
  return options.module === CommonJS;
}

function compile(compiler, fileName) {
  const own = optionsFor(compiler, fileName);
  const format = isCommon(compiler, fileName, own) ? "commonjs" : "module";
  const { experimentalDecorators, emitDecoratorMetadata, useDefineForClassFields, esModuleInterop = true } = own;
  const heeded = { experimentalDecorators, emitDecoratorMetadata, useDefineForClassFields, esModuleInterop };
  const compilerOptions = { ...heeded, module: format === "commonjs" ? "commonjs" : "esnext", target: "es2022" };
  const options = { fileName, compilerOptions, reportDiagnostics: true };
  const { outputText, diagnostics } = compiler.transpileModule(readFileSync(fileName, "utf8"), options);
  for (const { messageText } of diagnostics) {
    throw new SyntaxError(`${fileName}: ${compiler.flattenDiagnosticMessageText(messageText, "\n")}`);
  }
  return { format, source: outputText };
}

function load(url, context, next) {
  const compiler = TYPESCRIPT.test(url) && compilerFor(url);
  if (!compiler) return next(url, context);
  return { ...compile(compiler, fileURLToPath(url)), shortCircuit: true };
}

module.exports = { load, resolve };

completeRequires();
// Before Node 22.15, hooks run on a thread of their own, which loads this file again.
if (modules.registerHooks) modules.registerHooks(module.exports);
else if (isMainThread) modules.register(pathToFileURL(__filename));
