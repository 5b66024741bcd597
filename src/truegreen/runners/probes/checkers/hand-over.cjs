// Gives ESLint and Prettier the files that they are to check from copies outside the tree. The
// trace then shows such a file only if something else opens it: a rule, a parser or a plugin.
// If the tool reads in some other way, the file shows in the trace, and merely counts for more.
// The journal says which package has read each file of the tree, or has listed each folder.
// `loads`, if it is asked for, lists all the modules that Node has loaded.
"use strict";

const fs = require("node:fs");
const nodeModule = require("node:module");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const { root, copies, mark, journal, loads, tools } = JSON.parse(process.env.TRUEGREEN_HAND_OVER);
const PACKAGE = /.*\/node_modules\/((?:@[^/]+\/)?[^/]+)\//;
const handed = new Set();

// It is empty for the project's own code, and for Node's.
function packageThatCalled(callee) {
  const holder = {};
  Error.captureStackTrace(holder, callee);
  const caller = String(holder.stack).split("\n")[1] ?? "";
  return PACKAGE.exec(caller)?.[1] ?? "";
}

function pathInTree(place) {
  const file = place?.protocol === "file:" ? fileURLToPath(place) : place;
  if (typeof file !== "string") return undefined;
  const inTree = path.relative(root, file);
  return /^\.\.(\/|$)|(^|\/)node_modules(\/|$)/.test(inTree) ? undefined : inTree;
}

function handOver(inTree, file) {
  const copy = path.join(copies, inTree);
  if (handed.has(copy) || !fs.existsSync(copy)) return file;
  fs.appendFileSync(mark, `${inTree}\0`);
  handed.add(copy);
  return copy;
}

function watch(holder, name) {
  const original = holder[name];
  const takesFiles = holder === fs.promises && name === "readFile";
  holder[name] = function watched(place, ...rest) {
    const inTree = pathInTree(place);
    if (inTree === undefined) return original.call(this, place, ...rest);
    const reader = packageThatCalled(watched);
    fs.appendFileSync(journal, `${reader}\n${inTree}\0`);
    const isTaken = takesFiles && tools.includes(reader);
    return original.call(this, isTaken ? handOver(inTree, place) : place, ...rest);
  };
}

for (const name of ["readFile", "readdir"]) {
  watch(fs, name);
  watch(fs, `${name}Sync`);
  watch(fs.promises, name);
}
nodeModule.syncBuiltinESMExports();

if (loads && nodeModule.registerHooks) {
  nodeModule.registerHooks({
    resolve(specifier, context, next) {
      const found = next(specifier, context);
      const { url } = found;
      const name = url.startsWith("file:") ? path.relative(root, fileURLToPath(url)) : url;
      if (!url.startsWith("node:")) fs.appendFileSync(loads, `${name}\0`);
      return found;
    },
  });
}
