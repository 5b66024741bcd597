// Writes down what this thread uses, a fact to a line and at once, so that a kill loses nothing.
"use strict";

// Taken now, since a test may replace any of them.
const { closeSync, fstatSync, openSync, unlinkSync, writeSync } = require("node:fs");
const { resolve } = require("node:path");
const { isUint8Array } = require("node:util").types;
const { getEnvironmentData, isMainThread } = require("node:worker_threads");
const { stringify } = JSON;
const { byteLength } = Buffer;
const { execPath } = process;
const nodeVersion = process.versions.node;
const cwd = process.cwd.bind(process);

const VARIABLE = "TRUEGREEN_JOURNAL";
/** `{folder, name, role, root, checkout, lent, common}`, or null if nobody asked. With `capture`, coverage is wanted. */
const settings = isMainThread ? JSON.parse(process.env[VARIABLE] ?? "null") : (getEnvironmentData(VARIABLE) ?? null);

class Journal {
  #descriptor;
  #written = new Set();

  constructor(name) {
    this.name = name;
    this.#descriptor = openSync(`${settings.folder}/${name}`, "a");
    this.note("runtime", execPath, "Node", nodeVersion);
  }

  has(kind, subject) {
    return this.#written.has(`["${kind}",${stringify(subject)}]\n`);
  }

  /** Writes a fact, unless it is there already. */
  note(...fact) {
    const line = `${stringify(fact)}\n`;
    if (this.#written.has(line)) return;
    this.#written.add(line);
    try {
      if (writeSync(this.#descriptor, line) === byteLength(line)) return;
    } catch {
      // Handled as a short write is.
    }
    this.spoil();
  }

  /** A journal that lacks a fact is deleted, so that nobody takes it for whole. */
  spoil() {
    try {
      unlinkSync(`${settings.folder}/${this.name}`);
    } catch {
      // It is gone already.
    }
  }

  /** Names all that has been written so far. */
  mark() {
    return { journal: this.name, size: fstatSync(this.#descriptor).size };
  }

  close() {
    closeSync(this.#descriptor);
  }
}

/** `current` is set only in a thread that has been watched from its start. */
const journals = { current: undefined };

let issued = 0;
const birth = process.hrtime.bigint().toString(36);
const { pid } = process;

/** A name that no other journal has. */
function newName() {
  return `${pid}-${birth}-${issued++}`;
}

/** The words of the options that Node was started with. */
function nodeOptions() {
  const preset = process.env.NODE_OPTIONS?.match(/(?:"[^"]*"|\S)+/g) ?? [];
  return [...preset.map((word) => word.replaceAll('"', "")), ...process.execArgv];
}

const isUnder = (path, folder) => path.startsWith(folder) && (path[folder.length] ?? "/") === "/";

/** Whether an absolute path is in the tree, or in the checkout that the tree came from. */
function isWatched(path) {
  return isUnder(path, settings.root) || isUnder(path, settings.checkout);
}

function isLent(path) {
  return settings.lent.some((folder) => isUnder(path, folder));
}

/** Whether an absolute path is in a folder that all the tests of a gate share, such as its HOME. */
function isCommon(path) {
  return !isUnder(path, settings.folder) && settings.common.some((folder) => isUnder(path, folder));
}

const UNTIDY = /\/\.{0,2}(\/|$)/;
let isLookingAway = false;

/** Runs `action` with no path watched. */
function unwatched(action) {
  const before = isLookingAway;
  isLookingAway = true;
  try {
    return action();
  } finally {
    isLookingAway = before;
  }
}

/** The path from the file system's root, if it is watched or common. A `..` stays, since it may follow a symlink. */
function watchedPath(given) {
  const text = isUint8Array(given) ? Buffer.from(given).toString() : given;
  if (typeof text !== "string" || isLookingAway) return undefined;
  const path = text.startsWith("/") ? text : `${cwd()}/${text}`;
  const plain = UNTIDY.test(path) ? resolve(path) : path;
  if (!isWatched(plain) && !isWatched(path) && !isCommon(plain)) return undefined;
  return path.includes("/..") ? path : plain;
}

/** Makes `action` safe to call from inside a test: a fault of ours costs the record, and nothing else. */
function guarded(action) {
  return (...given) => {
    try {
      return action(...given);
    } catch (error) {
      confess(error);
      return undefined;
    }
  };
}

function confess(error) {
  try {
    doubt(`the probe failed: ${String(error?.message).slice(0, 200)}`);
  } catch {
    journals.current.spoil();
  }
}

/** Says why this journal may not be all. It counts for each test that the thread goes on to run. */
function doubt(reason) {
  journals.current.note(settings.capture ? "lost" : "opaque", reason);
}

/** For what the runner does for its own ends. No test depends on it, but it explains why a file was opened. */
function setAside(kind, path) {
  if ((kind === "read" || kind === "compiled") && !isLent(path)) journals.current.note("aside", path);
}

module.exports = {
  Journal,
  VARIABLE,
  doubt,
  guarded,
  isCommon,
  isLent,
  isWatched,
  journals,
  newName,
  nodeOptions,
  setAside,
  settings,
  unwatched,
  watchedPath,
};
