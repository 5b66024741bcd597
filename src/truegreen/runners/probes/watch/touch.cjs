// Turns one use of a path into a fact. What the use means depends on who made it.
"use strict";

const { fileURLToPath } = require("node:url");
const { caller, dispatch, isRunner, isTool } = require("./callers.cjs");
const { guarded, isLent, isWatched, journals, watchedPath } = require("./journal.cjs");
const { isToolsOwnRead } = require("./manifests.cjs");
const { notePackage } = require("./packages.cjs");
const { noteLoadedByNode } = require("./scripts.cjs");

const isLoader = (from) => from.startsWith("node:");

/** A path as Node's public functions take it, or else whatever was given. */
function plainPath(given) {
  return given?.protocol === "file:" ? fileURLToPath(given) : given;
}

/** `kind` is one of read, loaded, listed, measured, probed, written, linked and database. */
const touch = guarded((kind, given) => {
  const path = watchedPath(plainPath(given));
  if (path === undefined || journals.current.has(kind, path)) return;
  if (isWatched(path) || path.includes("/..")) touchInTree(kind, path);
  else touchInCommon(kind, path);
});

function touchInTree(kind, path) {
  // A stack is dear, and lent files are many.
  if (isLent(path) && kind !== "written" && !dispatch.tellsLentApart(kind)) {
    dispatch.route(kind === "measured" ? "probed" : kind, path, "");
    return;
  }
  const from = caller();
  if (kind === "read" && isLoader(from)) {
    noteLoadedByNode(path);
    dispatch.route("compiled", path, from);
  } else if ((kind === "measured" && isTool(from)) || (kind === "written" && isRunner(from))) {
    dispatch.route("probed", path, from);
  } else if ((kind === "read" || kind === "measured") && !isLent(path) && isToolsOwnRead(path)) {
    dispatch.route("probed", path, from);
  } else {
    dispatch.route(kind, path, from);
  }
}

/** Here one test file can leave something for another. What the runner keeps here is no test's input. */
function touchInCommon(kind, path) {
  const from = caller();
  if (isRunner(from) || (isLoader(from) && kind !== "read")) return;
  dispatch.route(kind, path, from);
}

/** For the questions of which each `require` of a package asks many. */
function touchUnlessLent(kind, given) {
  if (typeof given === "string" && isLent(given)) notePackage(given);
  else touch(kind, given);
}

/** For a native function that is not known: whatever it was given as a path, it may have read or written. */
function touchEach(given) {
  for (const path of given) {
    touch("read", path);
    touch("written", path);
  }
}

module.exports = { plainPath, touch, touchEach, touchUnlessLent };
