// Notes the files that are read, the folders that are listed and the paths that are asked about.
"use strict";
/* oxlint-disable no-underscore-dangle -- These are Node's names. */

const fs = require("node:fs");
const Module = require("node:module");
const { isAbsolute, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");
const { caller, dispatch } = require("./callers.cjs");
const { guarded, isLent, journals, watchedPath } = require("./journal.cjs");
const { noteLoadedByNode } = require("./scripts.cjs");
const { binding, spy } = require("./wrap.cjs");

const { O_TRUNC, O_WRONLY } = fs.constants;
const ASKS_ONLY = /^(access|exists|internalModuleStat|l?stat|readlink|realpath|mk|rm|unlink|write|l?ch|l?utimes)/;
const TAKES_NO_PATH = /^([A-Z].*|close|read|readBuffers|write(Buffers?|String)|f(stat|ch.*|.*sync|truncate|utimes))$/;
const MEASURES = /^l?stat$/;
const OPENS = /^(open|readFileUtf8)/;
// Each `require` of a package makes many of these.
const RESOLVES = /^(internalModuleStat|lstat|readlink|realpath)$/;

const touch = guarded((kind, given) => {
  const path = watchedPath(given);
  if (path === undefined || journals.current.has(kind, path)) return;
  // A stack is dear, and lent files are many.
  const from = isLent(path) && !dispatch.tellsLentApart(kind) ? "" : caller();
  const isLoad = kind === "read" && from.startsWith("node:");
  if (isLoad) noteLoadedByNode(path);
  // Only the project's own code is taken to care for a file's size.
  const isLook = kind === "measured" && /^$|^node:|\/node_modules\//.test(from);
  dispatch.route(isLoad ? "compiled" : isLook ? "probed" : kind, path, from);
});

const touchUnlessLent = (kind, given) => (typeof given === "string" && isLent(given) ? undefined : touch(kind, given));
const plainPath = (given) => (given?.protocol === "file:" ? fileURLToPath(given) : given);

/** What a call of the native function `name` does with its arguments. One that is unknown reads. */
function watcherOf(name) {
  if (name === "readdir") return ([path]) => touch("listed", path);
  if (name === "symlink") return ([target, link]) => touchUnlessLent("linked", resolve(`${link}`, "..", `${target}`));
  if (OPENS.test(name)) return ([path, flags]) => touch(flags & (O_WRONLY | O_TRUNC) ? "probed" : "read", path);
  if (!ASKS_ONLY.test(name)) return ([path]) => touch("read", path);
  const kind = MEASURES.test(name) ? "measured" : "probed";
  const note = RESOLVES.test(name) ? touchUnlessLent : touch;
  // Node 22 passes `internalModuleStat` its receiver first.
  return ([first, second]) => note(kind, name === "internalModuleStat" ? (second ?? first) : first);
}

function watchFiles() {
  const native = binding("fs");
  for (const name of Object.keys(native).filter((key) => !TAKES_NO_PATH.test(key))) spy(native, name, watcherOf(name));
  // These have native layers of their own. A folder that is read stands for all that it holds.
  const listing = guarded(([path, options]) => touch(options?.recursive ? "read" : "listed", plainPath(path)));
  for (const name of ["opendir", "opendirSync"]) spy(fs, name, listing);
  spy(fs.promises, "opendir", listing);
  spy(fs, "openAsBlob", ([path]) => touch("read", plainPath(path)));
  spy(process, "loadEnvFile", ([path]) => touch("read", plainPath(path) ?? ".env"));
  spy(process, "dlopen", ([, path]) => touch("loaded", path));
  process.execArgv.forEach((word, index, words) => {
    const option = /^--env-file(?:-if-exists)?(?:=(.*))?$/.exec(word);
    if (option) touch("read", option[1] ?? words[index + 1]);
  });
  if (native.internalModuleReadJSON) spy(Module, "_findPath", guarded(noteCandidates));
  watchDatabases();
}

/** Node 20 looks for a module through a reference that it took before any preload. */
function noteCandidates([request, folders]) {
  if (!request.startsWith(".") && !isAbsolute(request)) return;
  const base = resolve(folders?.[0] ?? "/", request);
  for (const ending of ["", ...Object.keys(Module._extensions), "/index.js"]) touchUnlessLent("probed", base + ending);
}

function watchDatabases() {
  if (!Module.isBuiltin("node:sqlite")) return;
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const sqlite = require("node:sqlite");
  process.emitWarning = emitWarning;
  const opening = guarded(([given]) => {
    const name = String(plainPath(given) ?? "");
    if (name && !name.includes(":memory:")) touch("database", name.replace(/^file:(\/\/)?|\?.*/g, ""));
  });
  spy(sqlite, "DatabaseSync", opening);
}

module.exports = { watchFiles };
