// Writes down what one browser's pages ran: their counts, the text and map of each script, and the accounts of both.
"use strict";

const { createHash, randomUUID } = require("node:crypto");
const { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } = require("node:fs");

const MAP_PATIENCE_MS = 20_000;
// Taken now, since a test may replace it.
const { fetch } = globalThis;

class PageJournal {
  #folder;
  #scenario;
  #name = `browser-${randomUUID()}`;
  #written = 0;
  #maps = new Map();

  constructor(folder, scenario) {
    [this.#folder, this.#scenario] = [folder, scenario];
    mkdirSync(`${folder}/${this.#name}`);
  }

  note(kind, ...details) {
    const { test, title } = this.#scenario();
    appendFileSync(`${this.#folder}/${this.#name}/journal`, `${JSON.stringify([kind, test, title, ...details])}\n`);
  }

  capture(result, instance) {
    const [file, text] = [`${this.#name}/${this.#written++}.json`, JSON.stringify({ result })];
    writeFileSync(`${this.#folder}/${file}`, text);
    this.note("capture", file, Buffer.byteLength(text), instance);
  }

  /** The names under which a script's text and map are kept. Neither outlasts its page, or its server. */
  async keep({ url, hash, sourceMapURL }, source) {
    const isStored = hash && existsSync(`${this.#folder}/texts/${hash}`);
    const [text, map] = await Promise.all([
      isStored ? hash : source().then((found) => this.#store(found)),
      this.#mapOf(url, sourceMapURL, hash),
    ]);
    return { text, map };
  }

  #store(text) {
    const [name, draft] = [createHash("sha256").update(text).digest("hex"), `${this.#folder}/${randomUUID()}`];
    writeFileSync(draft, text);
    renameSync(draft, `${this.#folder}/texts/${name}`);
    return name;
  }

  /** Whether a map is lacking is for the report to say. Only the script's own server is asked. */
  #mapOf(url, link, hash) {
    if (!link || link.startsWith("data:") || !URL.canParse(link, url) || !URL.canParse(url)) return undefined;
    const place = new URL(link, url);
    if (place.origin !== new URL(url).origin) return undefined;
    const key = `${hash} ${place}`;
    const stored = (text) => text && this.#store(text);
    if (!this.#maps.has(key)) this.#maps.set(key, read(place).then(stored, () => undefined));
    return this.#maps.get(key);
  }
}

async function read(place) {
  if (place.protocol === "file:") return readFileSync(place, "utf8");
  const answer = await fetch(place, { redirect: "error", signal: AbortSignal.timeout(MAP_PATIENCE_MS) });
  return answer.ok ? answer.text() : undefined;
}

module.exports = { PageJournal };
