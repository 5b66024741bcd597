// Has V8 count blocks in each of a browser's isolates, and takes the counts.
//
// A popup or a frame may share an isolate with another target. Any session that starts counting there resets the
// calls, and any that has started stops it all when it goes. So one target, the `counter`, counts for them all.
"use strict";

const BLOCKS = { callCount: true, detailed: true };

class Isolates {
  #journal;
  #known = new Map();

  constructor(journal) {
    this.#journal = journal;
  }

  /** For a new target, and again for each of its documents. Nothing may run there until this is done. */
  enter(target) {
    // A worker has an isolate to itself, and may not wait for an answer.
    if (!target.isFrame) startCounting(target);
    const earlier = target.entered;
    target.entered = (async () => {
      const { id } = await target.ask("Runtime.getIsolateId");
      await earlier;
      if (!this.#known.has(id)) this.#known.set(id, { id, documents: 0, scripts: new Map(), targets: new Set() });
      const isolate = this.#known.get(id);
      if (target.isolate !== isolate) this.leave(target);
      target.isolate = isolate;
      isolate.targets.add(target);
      isolate.documents++;
      if (!isolate.counter || target.counts) isolate.counter = target;
      if (isolate.counter === target) await startCounting(target);
    })().catch(() => {});
    return target.entered;
  }

  leave(target) {
    const { isolate } = target;
    isolate?.targets.delete(target);
    if (isolate?.counter !== target) return;
    [isolate.counter] = isolate.targets;
    if (isolate.counter) startCounting(isolate.counter);
  }

  noteScript(target, script) {
    const { scriptId } = script;
    const source = async () => (await target.ask("Debugger.getScriptSource", { scriptId })).scriptSource;
    const kept = this.#journal.keep(script, source).catch(() => undefined);
    target.entered.then(() => target.isolate?.scripts.set(scriptId, kept));
  }

  async take(target) {
    await target.entered;
    const { id, documents, counter, scripts } = target.isolate;
    const { result } = await counter.ask("Profiler.takePreciseCoverage");
    const described = async ({ scriptId, url, functions }) => {
      const kept = await scripts.get(scriptId);
      const isGone = !kept && url && scripts.has(scriptId);
      if (isGone) this.#journal.note("lost", `the text of ${url.slice(0, 200)} was gone`);
      return kept ? [{ scriptId, url: url.slice(0, 1000), ...kept, functions }] : [];
    };
    const ours = (await Promise.all(result.map(described))).flat();
    if (ours.length > 0) this.#journal.capture(ours, `${id}-${documents}`);
  }
}

/** A session that counts goes on doing so in each process that its target moves to. */
function startCounting(target) {
  if (target.counts) return target.counts;
  const steps = [target.ask("Profiler.enable"), target.ask("Profiler.startPreciseCoverage", BLOCKS)];
  return (target.counts = Promise.allSettled(steps));
}

module.exports = { Isolates };
