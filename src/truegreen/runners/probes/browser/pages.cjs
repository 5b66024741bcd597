// Follows every page, frame and worker of one Chromium, and has its counts saved before they vanish.
"use strict";

const { setTimeout: delay } = require("node:timers/promises");
const { Isolates } = require("./isolates.cjs");
const { PageJournal } = require("./page-journal.cjs");

const { TRUEGREEN_BROWSER } = process.env;
const OURS = "truegreen:pages";
const WAIT = { autoAttach: true, waitForDebuggerOnStart: true, flatten: true };
const TOP = ["page", "service_worker", "shared_worker"].map((type) => ({ type }));
const NESTED = ["iframe", "worker"].map((type) => ({ type }));
const DRIVERS_WORLD = /^(__playwright_utility|__puppeteer_utility|truegreen$)/;
const FOREIGN = /^(chrome|chrome-error|chrome-untrusted|devtools|pptr|truegreen|wasm):|\/node_modules\//;
// The browser holds back questions to a page that is on its way elsewhere. That one has been asked already.
const [PATIENCE_MS, LEAVING_PATIENCE_MS] = [30_000, 2000];

// Each `debugger` stops the page until its counts are taken. The function's name says why.
const inPage = (code) => `{ ${code} }\n//# sourceURL=${OURS}`;
// The last listener comes after the app's own. `document.open`, which `setContent` calls, removes every listener but
// no observer. The page must see to that itself, since it may be gone before a word from here arrives.
const ON_LEAVING = `
  const stop = frameElement ? function ending() { debugger; } : function leaving() { debugger; };
  const stopLast = () => addEventListener("pagehide", stop.bind());
  const listen = () => {
    addEventListener("pagehide", stop);
    addEventListener("beforeunload", stop);
    addEventListener("beforeunload", stopLast);
  };
  listen();
  new MutationObserver(listen).observe(document, { childList: true });`;
// A popup's first, empty document must not stop, since it is waiting for its driver already. Its first page takes over
// its window, with no new start for this script. Listeners for leaving would stay, but the browser would believe that
// the page has none, so they are added at the page's first event.
const ON_ARRIVING = inPage(`
  const isEmpty = location.href === "about:blank";
  if (!isEmpty || !opener) { ${ON_LEAVING} }
  else addEventListener("readystatechange", function once() {
    if (location.href === "about:blank") return;
    removeEventListener("readystatechange", once, true);
    ${ON_LEAVING}
  }, true);
  if (!isEmpty) (function arriving() { debugger; })();`);
const ON_ENDING = inPage(`
  const { apply } = Reflect;
  const before = { apply: function ending(action, self, given) { debugger; return apply(action, self, given); } };
  if (self.Worker) Worker.prototype.terminate = new Proxy(Worker.prototype.terminate, before);
  if (!self.document && self.close) self.close = new Proxy(self.close, before);`);

class Pages {
  #browser;
  #journal;
  #isolates;
  #targets = new Map();
  #preparing = new Set();
  #documents = 0;

  /** `scenario` gives the `{test, title}` that is running. */
  static async follow(endpoint, folder, scenario) {
    const pages = new Pages();
    const browser = (pages.#browser = await (await import(TRUEGREEN_BROWSER)).connect(endpoint));
    pages.#journal = new PageJournal(folder, scenario);
    pages.#isolates = new Isolates(pages.#journal);
    pages.#journal.note("began", (await browser.send("Browser.getVersion")).product.split("/").pop());
    browser.listen((event) => pages.#hear(event));
    await browser.send("Target.setAutoAttach", { ...WAIT, filter: TOP });
    await Promise.all(pages.#preparing);
    return pages;
  }

  /** To be awaited before anything is closed. */
  save() {
    return this.#save([...this.#targets.values()]);
  }

  async end() {
    await this.save();
    this.#journal.note("over");
    this.#targets.clear();
    this.#browser.close();
  }

  lose(why) {
    this.#journal.note("lost", why);
  }

  #hear({ method, params, sessionId }) {
    const target = this.#targets.get(sessionId);
    if (method === "Target.attachedToTarget") this.#attached(params, target);
    else if (method === "Target.detachedFromTarget") this.#detached(params.sessionId);
    else if (!target) return;
    else if (method === "Debugger.scriptParsed") this.#parsed(target, params);
    else if (method === "Debugger.paused") this.#paused(target, params.callFrames[0]);
    else if (method === "Inspector.targetCrashed" && target.isFrame) {
      if (target.document) this.lose(`the page of ${target.document.url} crashed`);
      target.isLeaving = true;
    } else if (method === "Runtime.executionContextCreated") {
      target.worlds.set(params.context.id, params.context.name);
    } else if (method === "Page.frameNavigated" && params.frame.id === target.id) this.#navigated(target);
  }

  /** All is sent at once, since the driver may let the target run as soon as it has prepared it too. */
  #attached({ sessionId, targetInfo: { type, targetId } }, parent) {
    const ask = (method, params) => this.#browser.send(method, params, sessionId);
    const isFrame = type === "page" || type === "iframe";
    const target = { type, id: targetId, ask, parent, isFrame, worlds: new Map(), ours: new Set() };
    this.#targets.set(sessionId, target);
    const steps = [this.#isolates.enter(target), ask("Runtime.enable"), ask("Debugger.enable")];
    if (isFrame) {
      const add = (source, more) => ask("Page.addScriptToEvaluateOnNewDocument", { source, ...more });
      steps.push(ask("Page.enable"), add(ON_ARRIVING, { worldName: "truegreen" }), add(ON_ENDING));
    } else if (type !== "service_worker") steps.push(ask("Runtime.evaluate", { expression: ON_ENDING }));
    steps.push(ask("Target.setAutoAttach", { ...WAIT, filter: NESTED }), ask("Runtime.runIfWaitingForDebugger"));
    // A target that is gone again refuses them all.
    const prepared = Promise.allSettled(steps).then(() => this.#preparing.delete(prepared));
    this.#preparing.add(prepared);
  }

  #detached(sessionId) {
    const target = this.#targets.get(sessionId);
    for (const [id, gone] of target ? this.#targets : []) {
      if (!isWithin(gone, target)) continue;
      this.#targets.delete(id);
      this.#isolates.leave(gone);
    }
  }

  #parsed(target, script) {
    if (script.url === OURS) target.ours.add(script.scriptId);
    const isForeign = FOREIGN.test(script.url) || DRIVERS_WORLD.test(target.worlds.get(script.executionContextId));
    if (isForeign) return;
    this.#isolates.noteScript(target, script);
    // What has no address is mostly the driver's own, which may come at any time.
    if (!script.url || target.document) return;
    target.document = { id: ++this.#documents, url: script.url.slice(0, 200) };
    this.#journal.note("ran", target.document.id, target.document.url);
  }

  async #paused(target, frame) {
    const why = target.ours.has(frame?.location.scriptId) ? frame.functionName : undefined;
    const all = [...this.#targets.values()];
    const within = all.filter((other) => isWithin(other, target));
    try {
      if (why === "arriving") await target.entered;
      else if (why) await this.#save([...within, ...all.filter(({ type }) => type === "shared_worker")]);
      if (why === "leaving") for (const other of within) other.isLeaving = true;
    } finally {
      target.ask("Debugger.resume").catch(() => {});
    }
  }

  /** The target has a new document, which has yet to run a script. It may be in another process than the last was. */
  #navigated(target) {
    if (target.document && !target.isLeaving) this.lose(`${target.document.url} was replaced with no notice`);
    target.document = undefined;
    target.isLeaving = false;
    this.#isolates.enter(target);
  }

  async #save(targets) {
    await Promise.all(targets.map((target) => this.#saveOne(target)));
  }

  async #saveOne(target) {
    const { document: earlier } = target;
    const waiting = new AbortController();
    const late = delay(target.isLeaving ? LEAVING_PATIENCE_MS : PATIENCE_MS, "late", waiting);
    const taken = this.#isolates.take(target).then(() => "saved");
    // What is being closed may stop once more on its way out, and be gone before it can answer.
    const outcome = await Promise.race([late, taken]).catch(() => "gone");
    waiting.abort();
    // Word of a worker's first script may come later than its page's stop, though never later than its counts.
    const document = target.isFrame ? earlier : target.document;
    if (document && outcome === "saved") this.#journal.note("saved", document.id);
    if (document && outcome === "late" && !target.isLeaving) this.lose(`what loaded ${document.url} did not answer`);
  }
}

function isWithin(target, ancestor) {
  return target === ancestor || (Boolean(target.parent) && isWithin(target.parent, ancestor));
}

module.exports = { Pages };
