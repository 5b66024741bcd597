// Instruments files in place as nyc does, and writes what istanbul counts in each to `OUT/empty.json`.
// Usage: node istanbul.cjs OUT FILE...
"use strict";

const fs = require("node:fs");
const { createInstrumenter } = require("istanbul-lib-instrument");

const [out, ...files] = process.argv.slice(2);
const empty = {};
for (const file of files) {
  // Comments cannot shrink truegreen's denominator, so they may not shrink this one.
  const code = fs.readFileSync(file, "utf8").replaceAll("istanbul ignore", "istanbul heeded");
  const instrumenter = createInstrumenter({
    esModules: /^(import|export) /m.test(code),
    compact: false,
    parserPlugins: file.endsWith(".ts") ? ["typescript"] : ["jsx"],
    coverageGlobalScope: "globalThis",
    coverageGlobalScopeFunc: false,
    generatorOpts: { retainLines: true },
  });
  fs.writeFileSync(file, instrumenter.instrumentSync(code, file));
  empty[file] = instrumenter.lastFileCoverage();
}
fs.writeFileSync(`${out}/empty.json`, JSON.stringify(empty));
