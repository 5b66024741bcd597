// Gives ESLint and Prettier the files that they are to check from copies outside the tree. The
// trace then shows such a file only if something else opens it: a rule, a parser or a plugin.
// If the tool reads in some other way, the file shows in the trace, and merely counts for more.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const { root, copies, mark } = JSON.parse(process.env.TRUEGREEN_HAND_OVER);
const TOOL = /[\\/]node_modules[\\/](eslint|prettier)[\\/](?!.*node_modules)/;
const { readFile } = fs.promises;
const handed = new Set();

function callerOf(callee) {
  const holder = {};
  Error.captureStackTrace(holder, callee);
  return String(holder.stack).split("\n")[1] ?? "";
}

function copyOf(file) {
  const inTree = path.relative(root, file);
  const copy = path.join(copies, inTree);
  const isFirst = !inTree.startsWith("..") && !handed.has(copy);
  return isFirst && fs.existsSync(copy) ? copy : undefined;
}

function readFromCopy(file, ...options) {
  const copy = typeof file === "string" && copyOf(file);
  if (!copy || !TOOL.test(callerOf(readFromCopy))) return readFile.call(this, file, ...options);
  fs.appendFileSync(mark, `${path.relative(root, file)}\0`);
  handed.add(copy);
  return readFile.call(this, copy, ...options);
}

fs.promises.readFile = readFromCopy;
require("node:module").syncBuiltinESMExports();
