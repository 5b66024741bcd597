// Tells on whose behalf the system is being called, and so which journal should hear of it.
"use strict";

const { dirname } = require("node:path");
const { journals, settings } = require("./journal.cjs");

/** Holds the shared probes and each runner's own, and no other JavaScript. */
const PROBES = `${dirname(dirname(__dirname))}/`;
const RealError = Error;
const { captureStackTrace } = Error;
const { defineProperty, getOwnPropertyDescriptor } = Object;
const PLACE = /(?:\(|at )((?:\/|file:|node:).*):\d+:\d+\)?$/gm;
const PASSES_CALLS_ON = /^node:(?!internal\/modules\/)|\/node_modules\/(graceful-fs|write-file-atomic)\//;
const READS_FOR_OTHERS = inPackages("gensync|get-tsconfig");
// A package that is missing from these is taken to act for the test, which costs only reruns.
const RUNNERS = inPackages(
  "truegreen|vitest|@vitest|vite-node|tinypool|chai|stack-utils|jest|@jest|expect|babel-jest|ts-jest|mocha",
  "jest-(circus|cli|config|each|haste-map|jasmine2|message-util|resolve|runner|runtime|snapshot|util|worker)",
);
const COMPILERS = inPackages(
  "vite|@vitejs|rolldown|rolldown-vite|@babel|@swc|@swc-node|esbuild|tsx|ts-node|typescript",
  "resolve|enhanced-resolve|locate-path|get-tsconfig|tsconfck|tsconfig-paths|source-map-support|@cspotcode",
);

function inPackages(...names) {
  return new RegExp(`/node_modules/(${names.join("|")})/(?!(.*/)?node_modules/)`);
}

/** Whether a caller is a probe, or the gate's own runner. In a test's child, a runner is a program like any other. */
function isRunner(file) {
  return file.startsWith(PROBES) || (settings.role !== "child" && RUNNERS.test(file));
}

/** Whether a caller is there to find, compile or run code, and so cares for no file's size or line numbers. */
function isTool(file) {
  return file.startsWith("node:") || file.startsWith(PROBES) || RUNNERS.test(file) || COMPILERS.test(file);
}

/** The file of the nearest code that did more than pass the call on, or "" if the stack shows none. */
function caller() {
  // Each frame costs time, and most callers are near.
  return callerWithin(12) || callerWithin(26);
}

function callerWithin(depth) {
  return filesOnStack(depth).files.find((file) => !PASSES_CALLS_ON.test(file)) ?? "";
}

/** The frame of such code, with its function's name. */
function callerSite() {
  const sites = callSites(26);
  if (!Array.isArray(sites)) return undefined;
  return sites.find((site) => {
    const file = site.getFileName() ?? "node:";
    return !file.startsWith(__dirname) && !PASSES_CALLS_ON.test(file) && !READS_FOR_OTHERS.test(file);
  });
}

/** The files of the nearest frames, without the probe's, and whether another stack is being formatted. */
function filesOnStack(depth) {
  const sites = callSites(depth + 1);
  // In that case V8 gives only text.
  const isFormatting = !Array.isArray(sites);
  const files = isFormatting
    ? Array.from(String(sites).matchAll(PLACE), (found) => found[1])
    : sites.map((site) => site.getFileName() ?? "node:");
  return { files: files.filter((file) => !file.startsWith(__dirname)), isFormatting };
}

function callSites(depth) {
  const { stackTraceLimit } = RealError;
  const prepare = getOwnPropertyDescriptor(RealError, "prepareStackTrace");
  if (prepare?.configurable === false) return [];
  defineProperty(RealError, "prepareStackTrace", { value: (_, sites) => sites, configurable: true, writable: true });
  RealError.stackTraceLimit = depth;
  try {
    const holder = {};
    captureStackTrace(holder, callSites);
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

module.exports = { PROBES, caller, callerSite, dispatch, filesOnStack, isRunner, isTool, takeFilesWhole };
