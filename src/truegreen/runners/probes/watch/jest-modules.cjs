// Follows the modules of the tree that jest compiles for a test file: which of them start, and which functions run.
"use strict";

const { existsSync, readFileSync } = require("node:fs");
const vm = require("node:vm");
const { caller, isRunner } = require("./callers.cjs");
const { idleStretches, startCounting, store, takeNewScripts } = require("./coverage.cjs");
const { guarded, isLent, isWatched, unwatched } = require("./journal.cjs");
const { spy, wrap } = require("./wrap.cjs");

const { apply, construct } = Reflect;
const LINKED = new Set(["linked", "evaluating", "evaluated"]);
let files = 0;

/** The modules of one test file. One of which it does not say what ran is taken whole. */
class CompiledModules {
  #journal;
  #mapFiles;
  // Ends each text. V8 would otherwise reuse an earlier file's script, of which it tells nothing a second time.
  #ending;
  /** The texts that were compiled under each name. */
  #texts = new Map();
  #unlinked = new Set();

  /** `mapFiles` is where jest keeps the source map of each module. */
  constructor(journal, mapFiles, isCounted) {
    this.#journal = journal;
    this.#mapFiles = mapFiles;
    this.#ending = isCounted ? `\n// ${files++}` : "";
    if (isCounted) startCounting();
  }

  /** The text to compile in place of `text`. */
  prepare(name, text) {
    this.#texts.set(name, (this.#texts.get(name) ?? new Set()).add(text));
    return text + this.#ending;
  }

  /** Notes a text that was accepted, since a test may catch the error of one that was not. */
  accept(name, compiled) {
    if (vm.Module && compiled instanceof vm.Module) this.#unlinked.add(compiled);
    else this.#journal.note("started", name);
  }

  noteLinked() {
    for (const module of this.#unlinked) {
      if (!LINKED.has(module.status)) continue;
      this.#unlinked.delete(module);
      this.#journal.note("started", module.identifier);
    }
  }

  /** For when the file is over. A module that was loaded afresh has a script for each time, and they add up. */
  noteFunctions = guarded((mayRunMore) => {
    const scripts = this.#ending ? takeNewScripts() : [];
    if (mayRunMore()) return;
    for (const script of scripts) {
      if (this.#texts.has(script.name)) this.#noteScript(script);
    }
  });

  #noteScript(script) {
    const { name, length } = script;
    const texts = [...this.#texts.get(name)].filter((text) => text.length + this.#ending.length === length);
    if (texts.length !== 1) {
      this.#journal.note("loaded", name);
      return;
    }
    const idle = idleStretches(script);
    const saved = idle.length > 0 ? store(name, texts[0], this.#mapApartFrom(name, texts[0])) : null;
    this.#journal.note("ran", name, saved, length, idle, true);
  }

  #mapApartFrom(name, text) {
    const file = this.#mapFiles.get(name);
    if (!file || text.includes("\n//# sourceMappingURL=data:")) return undefined;
    return unwatched(() => existsSync(file) && readFileSync(file, "utf8")) || undefined;
  }
}

/** `runningModules` gives those of the file that is running, if one is. */
function watchCompiling(runningModules) {
  const modulesWith = guarded((name, text) => {
    const isOfTree = typeof name === "string" && typeof text === "string" && isWatched(name) && !isLent(name);
    return isOfTree && isRunner(caller()) ? runningModules() : undefined;
  });
  function compile(name, [text, ...rest], proceed) {
    const modules = modulesWith(name, text);
    if (!modules) return proceed([text, ...rest]);
    const compiled = proceed([modules.prepare(name, text), ...rest]);
    modules.accept(name, compiled);
    return compiled;
  }
  wrap(vm, "compileFunction", {
    apply: (target, self, given) => compile(given[2]?.filename, given, (all) => apply(target, self, all)),
  });
  wrap(vm, "Script", {
    construct: (target, given, kind) => compile(given[1]?.filename, given, (all) => construct(target, all, kind)),
  });
  if (!vm.Module) return;
  wrap(vm, "SourceTextModule", {
    construct: (target, given, kind) => compile(given[1]?.identifier, given, (all) => construct(target, all, kind)),
  });
  spy(vm.Module.prototype, "evaluate", () => runningModules()?.noteLinked());
}

module.exports = { CompiledModules, watchCompiling };
