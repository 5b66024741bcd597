// Loads a TypeScript adapter with the project's own compiler, or else leaves its types to Node.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const modules = require("node:module");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isMainThread } = require("node:worker_threads");

const TYPESCRIPT = /^file:.*\.[cm]?ts$/;

/** As in a bundler, `./a` and `./a.js` find `./a.ts`. */
function resolve(specifier, context, next) {
  if (!specifier.startsWith(".") || !TYPESCRIPT.test(context.parentURL)) return next(specifier, context);
  const endings = [".ts", ".js", "/index.ts", "/index.js"].map((ending) => specifier + ending);
  const written = /\.\w+$/.test(specifier) ? [specifier, specifier.replace(/js$/, "ts")] : [];
  const found = [...written, ...endings].find((candidate) => existsSync(new URL(candidate, context.parentURL)));
  return next(found ?? specifier, context);
}

function compilerFor(url) {
  const requireThere = modules.createRequire(url);
  const isInstalled = requireThere.resolve.paths("typescript").some((folder) => existsSync(`${folder}/typescript`));
  const compiler = isInstalled ? requireThere("typescript") : undefined;
  return compiler?.transpileModule ? compiler : undefined;
}

function load(url, context, next) {
  const compiler = TYPESCRIPT.test(url) && compilerFor(url);
  if (!compiler) return next(url, context);
  const [fileName, isCommon] = [fileURLToPath(url), url.endsWith(".cts")];
  const compilerOptions = { module: isCommon ? "commonjs" : "esnext", target: "es2022" };
  const options = { fileName, compilerOptions, reportDiagnostics: true };
  const { outputText, diagnostics } = compiler.transpileModule(readFileSync(fileName, "utf8"), options);
  for (const { messageText } of diagnostics) {
    throw new SyntaxError(`${fileName}: ${compiler.flattenDiagnosticMessageText(messageText, "\n")}`);
  }
  return { format: isCommon ? "commonjs" : "module", source: outputText, shortCircuit: true };
}

module.exports = { load, resolve };

// Before Node 22.15, hooks run on a thread of their own, which loads this file again.
if (modules.registerHooks) modules.registerHooks(module.exports);
else if (isMainThread) modules.register(pathToFileURL(__filename));
