// A test that runs each copy of one source in its own way. Each defines `pick`, which is then called with 1.
"use strict";

const fs = require("node:fs");
const os = require("node:os");
const vm = require("node:vm");
const { transformSync } = require("esbuild");

const read = (name) => fs.readFileSync(`src/${name}.js`, "utf8");
const inline = (map) => `//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString("base64")}\n`;
const compile = (name, more, text = read(name)) =>
  transformSync(text, { sourcefile: `src/${name}.js`, sourcemap: true, ...more });

function run(code, filename) {
  const page = vm.createContext({});
  vm.runInContext(code, page, { filename });
  page.pick?.(1);
  return page;
}

require("node:test")("scenes", () => {
  run(read("whole"), "blob:null/1");
  run(`\uFEFF${read("saved").replaceAll("\n", "\r\n")}`, "saved");
  run(`(function (exports) { ${read("wrapped")}\n;this.pick = pick; }).call(this)`, "wrapped");
  run(`\n${read("windows").replaceAll("\r\n", "\n")};more = 1`, "windows");
  require("./vendor/old-build.js");
  run(read("fragment").split("\n").slice(1).join("\n"), "fragment");
  run(read("old").replace("one", "uno"), "old");
  run(`var text = \`${read("quoted")}\`; function pick(n) { return n ? 1 : 2; }`, "quoted");
  run(`/* ${read("commented")} */ function pick(n) { return n ? 1 : 2; }`, "commented");
  run(`var pick; ${read("continued").trim().slice(0, -1)}.length;`, "continued");

  const [first, second] = [compile("first"), compile("second", { minify: true })];
  run(`${first.code}${inline(first.map)}pick(1);\n`, "inline");
  const header = "// ==UserScript==\n// @name Picks\n// ==/UserScript==\n\n";
  run(`${header}${second.code}${inline(second.map)}`, "header");

  const [left, right] = [compile("left"), compile("right")];
  const before = `${left.code}pick(1);\n`;
  const sections = [
    { offset: { line: 0, column: 0 }, map: JSON.parse(left.map) },
    { offset: { line: before.split("\n").length - 1, column: 0 }, map: JSON.parse(right.map) },
  ];
  const renamed = right.code.replace("function pick", "function peck").replace("= pick", "= peck");
  run(`${before}${renamed}pick = peck;\n${inline(JSON.stringify({ version: 3, sections }))}`, "indexed");

  const inner = compile("chained");
  const outer = JSON.parse(compile("", { sourcefile: "middle.js", minifyWhitespace: true }, inner.code).map);
  outer.sourcesContent = [inner.code + inline(inner.map)];
  run(compile("", { minifyWhitespace: true }, inner.code).code + inline(JSON.stringify(outer)), "chained");

  const external = compile("external", { sourcefile: `${process.cwd()}/src/external.js` });
  fs.writeFileSync(`${os.tmpdir()}/external.js.map`, external.map);
  run(`${external.code}//# sourceMappingURL=external.js.map`, `${os.tmpdir()}/external.js`);

  const holder = compile("outer");
  run(holder.code + inline(holder.map), "outer");

  const bare = compile("unquoted", { sourcesContent: false });
  run(bare.code + inline(bare.map), "unquoted");
  run(compile("broken").code + inline('{"version": 3}'), "broken");
  const moved = compile("moved", {}, `if (true) more = 1;\n${read("moved")}`);
  run(moved.code + inline(JSON.stringify({ ...JSON.parse(moved.map), sourcesContent: [read("moved")] })), "moved");
  const stale = compile("stale", {}, read("stale").replace("one", "uno"));
  run(`var text = \`\n${inline(stale.map)}\`;\nvar more = 1;`, "map in a string");
  if (fs.existsSync("with-stale")) run(stale.code + inline(stale.map), "stale");
});
