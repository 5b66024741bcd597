// Runs each program of a folder as istanbul instruments it, and as each build leaves it under V8's counters.
// Usage: node run-programs.cjs SOURCES OUT BUILD...
"use strict";

const { createHash } = require("node:crypto");
const fs = require("node:fs");
const { Session } = require("node:inspector");
const vm = require("node:vm");

const [sources, out, ...builds] = process.argv.slice(2);
const esbuild = (options) => (code, name) =>
  require("esbuild").transformSync(code, { sourcefile: name, sourcemap: "inline", format: "iife", ...options }).code;
const typescript = (target) => (code, fileName) => {
  const compilerOptions = { target, inlineSourceMap: true, inlineSources: true, downlevelIteration: true };
  return require("typescript").transpileModule(code, { fileName, compilerOptions }).outputText;
};
const BUILDS = {
  plain: (code) => code,
  wrapped: (code) => `(function (exports) { ${code}\n})()`,
  esbuild: esbuild({}),
  lowered: esbuild({ target: "es2018" }),
  minified: esbuild({ minify: true }),
  // As oxc's minifier does, where only empty cases follow. Every other token keeps its place in the map.
  fallen: (code, name) => BUILDS.esbuild(code, name).replace("break;", "      "),
  babel(code, filename) {
    const presets = [`${process.env.BABEL}/@babel/preset-env`];
    const options = { filename, presets, sourceType: "script", sourceMaps: "inline" };
    try {
      return require(`${process.env.BABEL}/@babel/core`).transformSync(code, options).code;
    } catch {
      return code; // Babel cannot lower every jump out of a generator's loops.
    }
  },
  typescript: typescript("es2020"),
  terser: (code, name) =>
    require("terser").minify_sync({ [name]: code }, { toplevel: true, sourceMap: { includeSources: true, url: "inline" } })
      .code,
};

/** The globals of a program. Each run of it draws the same numbers, and `trace` shows whether it did the same. */
function world(seed) {
  let state = seed;
  const draw = (limit) => (state = (state * 48271 + limit) % 2147483647) % limit;
  const later = [];
  const t = () => {
    if (draw(4) === 0) throw new Error("thrown");
    return draw(2) === 0;
  };
  const n = () => (draw(3) ? { p: draw(2) ? 1 : undefined, m: t } : null);
  const attempt = (action) => {
    try {
      action()?.catch?.(() => {});
    } catch {}
  };
  return {
    t,
    n,
    later,
    c: () => draw(2) === 0,
    k: () => draw(4),
    use: () => draw(2),
    trace: () => state,
    maybe: (action) => draw(2) && action(),
    *list() {
      try {
        while (draw(3)) yield t();
      } finally {
        t();
      }
    },
    *lists() {
      while (draw(3)) yield [n()?.p];
    },
    Base: function Base() {
      t();
    },
    drive(target) {
      for (let calls = draw(16); calls > 0; calls--) {
        attempt(() => {
          const result = target(draw(2), n());
          for (let steps = result?.next ? draw(4) : 0; steps > 0; steps--) later.push(() => attempt(() => result.next()));
          return result;
        });
      }
    },
  };
}

async function run(code, filename, seed, checkpoint) {
  const globals = world(seed);
  Object.assign(globalThis, globals);
  vm.runInThisContext(code, { filename });
  checkpoint();
  for (const [index, step] of globals.later.entries()) {
    step();
    if (index === 1) checkpoint();
  }
  await new Promise(setImmediate);
  checkpoint();
  return globals.trace();
}

async function main() {
  const names = fs.readdirSync(sources).filter((name) => name.endsWith(".js"));
  const read = (name) => fs.readFileSync(`${sources}/${name}`, "utf8");
  const instrumenter = require("istanbul-lib-instrument").createInstrumenter({ coverageGlobalScopeFunc: false, coverageGlobalScope: "globalThis" });
  const traces = [];
  for (const [index, name] of names.entries()) {
    traces.push(await run(instrumenter.instrumentSync(read(name), name), "instrumented", index + 1, () => {}));
  }
  const marked = (name) => fs.readFileSync(`${process.env.MARKED || sources}/${name}`, "utf8");
  const compiled = builds.map((build) => names.map((name) => BUILDS[build](marked(name), name)));
  const session = new Session();
  session.connect();
  session.post("Profiler.enable");
  session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: true });
  const layers = {};
  for (const [at, build] of builds.entries()) {
    fs.mkdirSync(`${out}/${build}/texts`, { recursive: true });
    const layer = (layers[build] = { captures: [], strayed: [] });
    for (const [index, name] of names.entries()) {
      const [code, url] = [compiled[at][index], `${sources}/${name}`];
      const text = createHash("sha256").update(code).digest("hex");
      fs.writeFileSync(`${out}/${build}/texts/${text}`, code);
      const trace = await run(code, url, index + 1, () => {
        let result;
        session.post("Profiler.takePreciseCoverage", (_error, taken) => (result = taken.result));
        const file = `${layer.captures.length}.json`;
        const ours = result.filter((script) => script.url.endsWith(url)).map((script) => ({ ...script, text }));
        fs.writeFileSync(`${out}/${build}/${file}`, JSON.stringify({ result: ours }));
        layer.captures.push({ file, test: name, instance: "only" });
      });
      if (trace !== traces[index]) layer.strayed.push(name);
    }
  }
  fs.writeFileSync(`${out}/result.json`, JSON.stringify({ truth: globalThis.__coverage__, layers }));
}

process.on("unhandledRejection", () => {});
main().catch((error) => {
  console.error(error);
  process.exit(1);
});
