// Knows which scripts could be the project's own, and keeps the text and the source map of each.
"use strict";

const { existsSync, readFileSync, renameSync, writeFileSync } = require("node:fs");
const { dirname } = require("node:path");
const { fileURLToPath, pathToFileURL } = require("node:url");
const { isLent, journals, newName, settings } = require("../watch/journal.cjs");

/** Holds the shared probes and each runner's own, and no other JavaScript. */
const PROBES = `${dirname(dirname(__dirname))}/`;
const NODES_OWN = /^(node:|wasm:|\[.*\]-wrapper$)/;
/** By script id: `{path, hash, isMapped}`, and the names of its `text` and `map` once those are stored. */
const scripts = new Map();

function pathOf(url) {
  try {
    return url.startsWith("file:") ? fileURLToPath(url) : url;
  } catch {
    return url;
  }
}

function isForeign(path) {
  if (NODES_OWN.test(path) || path.startsWith(PROBES) || isLent(path)) return true;
  return (path.startsWith(`${settings.root}/`) ? path.slice(settings.root.length) : path).includes("/node_modules/");
}

/** Puts a text where all processes share it, and returns its name. */
function store(text) {
  const name = require("node:crypto").createHash("sha256").update(text).digest("hex");
  if (!existsSync(`${settings.folder}/texts/${name}`)) {
    const draft = `${settings.folder}/${newName()}`;
    writeFileSync(draft, text);
    renameSync(draft, `${settings.folder}/texts/${name}`);
  }
  return name;
}

/** It is read at once, since a test may delete what it built. Whether one is lacking is for the report to say. */
function mapBeside(path, link) {
  if (!link || link.startsWith("data:") || !path.startsWith("/")) return undefined;
  let text;
  try {
    text = readFileSync(new URL(link, pathToFileURL(path)), "utf8");
  } catch {
    return undefined;
  }
  return store(text);
}

/** Takes in a `Debugger.scriptParsed` event. Returns whether the script is one to count, and has a name. */
function noteParsed({ scriptId, url, embedderName, hash, length, sourceMapURL }) {
  const path = pathOf(embedderName || url);
  // Runners evaluate `this` and `gc` in a new context, and a probe `() => {}`.
  if (isForeign(path) || (path === "evalmachine.<anonymous>" && length <= 8)) return false;
  scripts.set(scriptId, { path, hash, isMapped: Boolean(sourceMapURL), map: mapBeside(path, sourceMapURL) });
  if (/^(\[.*\]|)$/.test(path) || /\/\[(eval\d+|worker eval)\]$/.test(path)) return false;
  journals.current.note("script", path.slice(0, 1000), Boolean(sourceMapURL));
  return true;
}

/** A script's counts with its text, or nothing if it is foreign. `mapOf` gives a map that a runner keeps apart. */
function described({ scriptId, url, functions }, sourceOf, mapOf) {
  const script = scripts.get(scriptId);
  if (!script) return [];
  if (!script.text) {
    // V8's hash is mostly the same as ours, which saves fetching what another process has stored.
    const isStored = script.hash && existsSync(`${settings.folder}/texts/${script.hash}`);
    script.text = isStored ? script.hash : store(sourceOf(scriptId));
    const map = script.isMapped ? undefined : mapOf?.(script.path);
    if (map) script.map = store(map);
  }
  return [{ scriptId, url: url.slice(0, 1000), text: script.text, map: script.map, functions }];
}

module.exports = { described, noteParsed };
