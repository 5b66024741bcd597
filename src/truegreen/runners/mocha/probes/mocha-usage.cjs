// Gives each of mocha's files one journal for its loading and one for its cases, and says whose count for whom.
"use strict";

const { writeSync } = require("node:fs");
const { PROBES, dispatch, filesOnStack } = require("../../probes/watch/callers.cjs");
const { Journal, guarded, isLent, journals, newName, setAside } = require("../../probes/watch/journal.cjs");
const { afterExit, originals, wrap } = require("../../probes/watch/wrap.cjs");
const { canCount, noteCalls, startCounting } = require("./mocha-calls.cjs");
const { forgiveGlobals, isOwn, look, watchImports, watchProcess, watchRoot } = require("./mocha-leavings.cjs");

const main = journals.current;
/** What is used once the files are loaded, and by none of them. It counts for all. */
const closing = new Journal("closing");
const leftAtLoad = new Journal("left-at-load");
/** By path: `{path, marks, leftAtLoad, leftByCases, isOutOfOrder}`. `leftByCases` is "later" or "all". */
const files = new Map();
/** For each module and package, the file that first asked for it, or null if it was watched before any did. */
const firstAskers = new Map();
/** The project's modules that were first loaded in the current stretch of cases. */
const lateModules = [];
/** The file whose loading or whose cases are running, and which of the two. */
let current = null;
let phase = "set-up";
/** Set if nothing can be said of who leaves what. Every file then reaches every other. */
let isBlind = false;
let hasEpilogue = false;
/** The suite that holds every file's, and what it was last seen to be set to. */
let root;
let rootSettings;

function leave(file, what, how) {
  if (!file.leftAtLoad && !file.leftByCases) writeSync(2, `truegreen: ${file.path} leaves state behind: ${what}\n`);
  if (how === "import") {
    file.leftAtLoad = true;
    leftAtLoad.note("left", file.path);
  } else if (file.leftByCases !== "all") {
    // What follows the last file, or runs before the first, makes the order of the files no guide.
    file.leftByCases = hasEpilogue || file.isOutOfOrder ? "all" : how;
  }
}

/** A module is loaded once, and no copy shows what it held before the file that loaded it could change that. */
function noteAsked(key, name) {
  if (firstAskers.get(key) === undefined && phase !== "cases") firstAskers.set(key, current);
  const first = firstAskers.get(key);
  if (first && current && first !== current) leave(first, `it is the first to load ${name}`, "import");
}

/** No run without these cases shows that they want the module, and so that a file which loads it first reaches them. */
function noteOwnModule(key, name) {
  noteAsked(key, name);
  if (phase === "cases" && current && firstAskers.get(key) !== null) leave(current, `a case loads ${name}`, "all");
}

const noteRequired = guarded(({ exported, request, isOwn: isOwnModule }) => {
  if (Object(exported) !== exported) return;
  if (isOwnModule) noteOwnModule(exported, request);
  else noteAsked(exported, request);
});

/** Node's resolver tells of an `import` by asking whether its file exists. */
const noteUse = guarded((kind, subject, from) => {
  if (kind === "package") {
    noteAsked(subject, subject);
  } else if (kind === "compiled" || (kind === "probed" && from.startsWith("node:") && firstAskers.has(subject))) {
    if (isOwn(subject)) noteOwnModule(subject, subject);
    if (isOwn(subject) && kind === "compiled" && phase === "cases") lateModules.push(subject);
  }
  const isPackageLoad = (kind === "read" || kind === "compiled" || kind === "loaded") && isLent(subject);
  if (isPackageLoad && phase === "cases" && current) leave(current, `a case is the first to load ${subject}`, "later");
});

function route(kind, subject, from) {
  if (phase === "search") {
    setAside(kind, subject);
    return;
  }
  journals.current.note(kind, subject);
  noteUse(kind, subject, from);
}

/** Ends a stretch of the run. Returns the name of something that it left changed. */
function endStretch() {
  const ran = noteCalls();
  // What an ES module holds is found only through the test files that import it at their top.
  if (!ran || lateModules.splice(0).some((path) => !require.cache[path])) isBlind = true;
  if (isBlind) return undefined;
  const change = look(ran);
  const before = rootSettings;
  rootSettings = watchRoot(root);
  return rootSettings === before ? change : "a root hook or setting";
}

function fileAt(path) {
  if (!files.has(path)) files.set(path, { path, marks: { load: [], cases: [] } });
  return files.get(path);
}

/** Has a new journal take what follows, or with no file, that of the whole run. */
function switchTo(file, journalOfRun) {
  if (current) {
    current.marks[phase].push(journals.current.mark());
    journals.current.close();
  }
  current = file;
  journals.current = file ? new Journal(newName()) : journalOfRun;
}

function leavesOf(file) {
  if (isBlind || file.leftByCases === "all") return "all";
  if (file.leftByCases) return file.leftAtLoad ? "both" : "later";
  return file.leftAtLoad ? "import" : null;
}

/** Mocha keeps the text of each test and hook for its reports, which is no use of their file. */
function excuseTextsOfTests(folder) {
  const plain = originals.get(Function.prototype.toString);
  wrap(Function.prototype, "toString", {
    apply(watched, self, given) {
      const asker = filesOnStack(3).files.find((file) => !file.startsWith(PROBES));
      const isMochas = asker?.replace("file://", "") === `${folder}/lib/runnable.js`;
      return Reflect.apply(isMochas ? plain : watched, self, given);
    },
  });
}

const steps = {
  beginSearch() {
    phase = "search";
  },

  endSearch(suite, isDivisible) {
    root = suite;
    phase = "load";
    isBlind ||= !isDivisible;
    endStretch();
    // Of what the set-up has loaded, only exports are sure to be watched by now.
    for (const key of firstAskers.keys()) {
      if (typeof key === "string" && !require.cache[key]) firstAskers.set(key, undefined);
    }
    for (const [path, module] of Object.entries(require.cache)) if (isOwn(path)) firstAskers.set(module.exports, null);
  },

  beginLoad(path) {
    switchTo(fileAt(path), main);
    noteAsked(path, path);
    if (!isBlind) forgiveGlobals();
  },

  endLoad(path, tests) {
    const file = current;
    const exported = require.cache[path]?.exports;
    if (exported) noteAsked(exported, path);
    const change = endStretch();
    if (change) leave(file, change, "import");
    if (!isBlind && !watchImports(path, tests)) leave(file, "what it imports cannot be found", "all");
    switchTo(null, main);
  },

  beginRun(isFollowed) {
    hasEpilogue = isFollowed;
    switchTo(null, closing);
    phase = "cases";
  },

  turnTo(path, isOutOfOrder) {
    const change = endStretch();
    if (current && change) leave(current, change, "later");
    switchTo(path ? fileAt(path) : null, closing);
    if (isOutOfOrder) current.isOutOfOrder = true;
  },

  /** A file is credited with the loading and the cases of each other file that has left state by them. */
  endFile(path) {
    const file = fileAt(path);
    const marks = [{ ...main.mark(), leaves: leavesOf(file) }];
    for (const other of files.values()) {
      const hasLeft = other === file || isBlind || other.leftByCases;
      if (hasLeft || other.leftAtLoad) marks.push(...other.marks.load);
      if (hasLeft) marks.push(...other.marks.cases);
    }
    return marks;
  },
};

/** The watcher that records usage. After a fault of its own, every file is opaque and reaches every other. */
function recording(folder) {
  dispatch.route = route;
  excuseTextsOfTests(folder);
  startCounting();
  isBlind = !canCount();
  if (!isBlind) watchProcess(noteRequired);
  afterExit(guarded(noteCalls));
  const safely = (step) => (...given) => {
    try {
      return step(...given);
    } catch (error) {
      isBlind = true;
      closing.note("opaque", `the probe failed: ${String(error?.message).slice(0, 200)}`);
      return [{ leaves: "all" }];
    }
  };
  return Object.fromEntries(Object.entries(steps).map(([name, step]) => [name, safely(step)]));
}

module.exports = { recording };
