// A closure's variable changes only where its own script assigns to it. This tells whether such a place may have run.
"use strict";

const { readFileSync } = require("node:fs");
const { unwatched } = require("../../probes/watch/journal.cjs");
const { scripts } = require("./mocha-calls.cjs");

const GAP = String.raw`(?:\s|\)|/\*[^]*?\*/|//.*\n)*`;
const ASSIGNS = String.raw`(?:[-+*/%&|^<>?]*=(?![=>])|\+\+|--|of\b|in\b)`;
// The rest of a pattern that takes a value apart, as in `[a, b] = pair`.
const REST_OF_PATTERN = String.raw`(?:\s*[,\]}](?:[^;]{0,400}?[\]}])??)`;

/** The text that V8 ran, if that is the file's own, and if nothing in it can assign without naming the variable. */
function textOf(script) {
  try {
    const text = unwatched(() => readFileSync(script.path, "utf8"));
    return text.length === script.length && !/\beval\b|\barguments\[[^\]]*\]\s*=[^=]|\\u/.test(text) ? text : null;
  } catch {
    return null;
  }
}

/** Where a script may assign to a variable of this name. Null if it may do so anywhere. */
function placesOf(scriptId, name) {
  const script = scripts.get(scriptId);
  if (!script.places) Object.assign(script, { text: textOf(script), places: new Map() });
  if (script.text === null) return null;
  if (!script.places.has(name)) {
    const word = String.raw`(?<![\w$])${name.replace(/[^\w]/g, "[$&]")}(?![\w$])`;
    const pattern = new RegExp(String.raw`${word}(?=${REST_OF_PATTERN}?${GAP}${ASSIGNS})|(\+\+|--)[\s(]*${word}`, "g");
    const places = Array.from(script.text.matchAll(pattern), ({ index }) => index);
    script.places.set(name, places);
  }
  return script.places.get(name);
}

/** `ran` gives, for each script that has run, the stretches of it that have not. */
function mayHaveAssigned(ran, scriptId, names) {
  if (!ran.has(scriptId)) return false;
  const idle = ran.get(scriptId)();
  const hasRun = (place) => !idle.some(([start, end]) => start <= place && place < end);
  return names.some((name) => placesOf(scriptId, name)?.some(hasRun) ?? true);
}

module.exports = { mayHaveAssigned };
