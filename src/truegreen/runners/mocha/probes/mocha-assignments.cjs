// A closure's variable changes only where its own script assigns to it. This tells whether such a place may have run.
"use strict";

const { readFileSync } = require("node:fs");
const { unwatched } = require("../../probes/watch/journal.cjs");
const { scripts } = require("./mocha-calls.cjs");

const GAP = String.raw`(?:\s|\)|/\*[^]*?\*/|//.*\n)*`;
const ASSIGNS = String.raw`(?:[-+*/%&|^<>?]*=(?![=>])|\+\+|--|of\b|in\b)`;
// The rest of a pattern that takes a value apart, as in `[a, b] = pair`.
const REST_OF_PATTERN = String.raw`(?:\s*[,\]}](?:[^;]{0,400}?[\]}])??)`;
const ASSIGNS_UNNAMED = /\beval\b|\barguments\[[^\]]*\]\s*=[^=]|\\u/;
// A call that has returned runs no declaration again, and a new call has variables of its own. One that waits may.
const WAITS = /\b(await|yield)\b/;
const DECLARES = /(?:^|[;{])[ \t]*(?:var|let|const)[ \t]+$/;

/** The script's text, if it is the file's own, and if nothing in it can assign without naming the variable. */
function textOf(script) {
  try {
    const text = unwatched(() => readFileSync(script.path, "utf8"));
    // Of a package that mocha has loaded for itself, the length is not known.
    const isAsRun = text.length === script.length || (script.length === 0 && !script.isOwn);
    return isAsRun && !ASSIGNS_UNNAMED.test(text) ? text : null;
  } catch {
    return null;
  }
}

function isDeclaration(text, place) {
  return DECLARES.test(text.slice(text.lastIndexOf("\n", place) + 1, place));
}

/** Where a script may assign to a variable of this name that exists already. Null if it may do so anywhere. */
function placesOf(scriptId, name) {
  const script = scripts.get(scriptId);
  if (!script.places) Object.assign(script, { text: textOf(script), places: new Map() });
  const { text } = script;
  if (text === null) return null;
  if (!script.places.has(name)) {
    const word = String.raw`(?<![\w$])${name.replace(/[^\w]/g, "[$&]")}(?![\w$])`;
    const pattern = new RegExp(String.raw`${word}(?=${REST_OF_PATTERN}?${GAP}${ASSIGNS})|(\+\+|--)[\s(]*${word}`, "g");
    const places = Array.from(text.matchAll(pattern), ({ index }) => index);
    script.places.set(name, WAITS.test(text) ? places : places.filter((place) => !isDeclaration(text, place)));
  }
  return script.places.get(name);
}

/** `ran` gives, for each script that has run, the stretches of it that have not. */
function mayHaveAssigned(ran, scriptId, names) {
  if (!ran.has(scriptId)) return false;
  // With no length to compare, the file's places may not be those of the text that ran.
  const idle = scripts.get(scriptId).length > 0 ? ran.get(scriptId)() : [];
  const hasRun = (place) => !idle.some(([start, end]) => start <= place && place < end);
  return names.some((name) => placesOf(scriptId, name)?.some(hasRun) ?? true);
}

module.exports = { mayHaveAssigned };
