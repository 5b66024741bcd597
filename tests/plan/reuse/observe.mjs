// Runs each test of each version as real ES modules, and prints what it logged and which functions it ran.
import { readFileSync } from "node:fs";
import { Session } from "node:inspector/promises";
import { registerHooks } from "node:module";

const runs = JSON.parse(readFileSync(0, "utf8"));
const placeOf = (url) => url.match(/^file:\/\/\/run(\d+)\/(.*)/)?.slice(1);

registerHooks({
  resolve: (specifier, { parentURL }) => ({ url: new URL(specifier, parentURL).href, shortCircuit: true }),
  load(url) {
    const [run, path] = placeOf(url);
    return { format: "module", source: runs[run].files[path], shortCircuit: true };
  },
});

function show(value, depth = 0) {
  if (typeof value === "function") return `${value.name}/${value.length}`;
  if (typeof value !== "object" || depth > 2) return typeof value === "object" ? "…" : String(value);
  return Object.keys(value).map((key) => `${key}:${attempt(() => value[key], depth + 1)}`);
}

function attempt(compute, depth) {
  try {
    return show(compute(), depth);
  } catch (error) {
    return error.name;
  }
}

const session = new Session();
session.connect();
await session.post("Profiler.enable");
await session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
const results = [];
for (const [run, { test }] of runs.entries()) {
  const result = { trace: [], failed: false, ran: {} };
  globalThis.log = (compute) => result.trace.push(attempt(compute));
  await import(`file:///run${run}/${test}`).catch(() => (result.failed = true));
  results.push(result);
}
for (const { url, functions } of (await session.post("Profiler.takePreciseCoverage")).result) {
  const [run, path] = placeOf(url) ?? [];
  const ran = functions.map(({ ranges }) => ranges[0]).filter(({ count }) => count > 0);
  if (path) results[run].ran[path] = ran.map(({ endOffset }) => runs[run].files[path].slice(0, endOffset).split("\n"))
    .map((lines) => [lines.length - 1, lines.at(-1).length]);
}
console.log(JSON.stringify(results));
