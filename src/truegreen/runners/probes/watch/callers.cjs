// Tells on whose behalf the system is being called, and so which journal should hear of it.
"use strict";

const { journals } = require("./journal.cjs");

const RealError = Error;
const { captureStackTrace } = Error;
const { defineProperty, getOwnPropertyDescriptor } = Object;
const PLACE = /(?:\(|at )((?:\/|file:|node:).*):\d+:\d+\)?$/gm;
const PASSES_CALLS_ON = /^node:(?!internal\/modules\/)|\/node_modules\/graceful-fs\//;

/** The file of the nearest code that did more than pass the call on, or "" if the stack shows none. */
function caller() {
  // Each frame costs time, and most callers are near.
  return callerWithin(10) || callerWithin(24);
}

function callerWithin(depth) {
  const sites = callSites(depth);
  // While another stack is being formatted, V8 gives only text.
  const files = Array.isArray(sites)
    ? sites.map((site) => site.getFileName() ?? "node:")
    : Array.from(String(sites).matchAll(PLACE), (found) => found[1]);
  return files.find((file) => !file.startsWith(__dirname) && !PASSES_CALLS_ON.test(file)) ?? "";
}

function callSites(depth) {
  const { stackTraceLimit } = RealError;
  const prepare = getOwnPropertyDescriptor(RealError, "prepareStackTrace");
  if (prepare?.configurable === false) return [];
  defineProperty(RealError, "prepareStackTrace", { value: (_, sites) => sites, configurable: true, writable: true });
  RealError.stackTraceLimit = depth;
  try {
    const holder = {};
    captureStackTrace(holder, caller);
    return holder.stack;
  } finally {
    RealError.stackTraceLimit = stackTraceLimit;
    if (prepare) defineProperty(RealError, "prepareStackTrace", prepare);
    else delete RealError.prepareStackTrace;
  }
}

/** A runner's probe replaces `route`, to set aside or pass elsewhere what the runner does for itself. */
const dispatch = {
  route: (kind, subject, _from) => journals.current.note(kind, subject),
  // Whether `route` needs to know who made such a use of a lent file.
  tellsLentApart: (_kind) => false,
};

/** For a thread that shares its journal with one whose functions are counted, though its own are not. */
function takeFilesWhole() {
  dispatch.route = (kind, subject) => journals.current.note(kind === "compiled" ? "loaded" : kind, subject);
}

module.exports = { caller, dispatch, takeFilesWhole };
