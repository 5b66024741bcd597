// Has the pages of each browser that Playwright gets followed, and their counts saved before it closes any.
"use strict";
/* oxlint-disable no-underscore-dangle -- `_instrumentation` is Playwright's name. */

const { once } = require("node:events");
const { createServer } = require("node:net");
const { spy } = require("../../probes/watch/wrap.cjs");
const { PageJournal } = require("../../probes/browser/page-journal.cjs");
const { Pages } = require("../../probes/browser/pages.cjs");

/** By browser. */
const followed = new WeakMap();
/** By endpoint. Two that followed one browser would reset each other's counts. */
const followers = new Map();
let latest = { test: "", title: "" };

/** What is closed after its scenario, as a worker's fixtures are, goes to the last one. */
function scenarioOf(runner) {
  try {
    const { file, titlePath } = runner.info();
    latest = { test: file, title: titlePath.slice(1).join(" > ") };
  } catch {
    // None is running.
  }
  return latest;
}

/** Playwright's own connection cannot be shared, so a browser that it launches is to listen on a port as well. */
async function freeEndpoint() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return new URL(`http://127.0.0.1:${port}`);
}

function before(owner, name, action) {
  const original = owner[name];
  owner[name] = async function (...given) {
    await action();
    return original.apply(this, given);
  };
}

function followContext(context, pages) {
  function followPage(page) {
    before(page, "close", () => pages.save());
    spy(page.coverage, "startJSCoverage", () => pages.lose("it took coverage of its own, which resets the counts"));
  }
  context.pages().forEach(followPage);
  context.on("page", followPage);
  before(context, "close", () => pages.save());
}

/** `owner` is a browser, or a context that has one to itself. */
async function followPages(owner, endpoint, folder, runner) {
  if (!followers.has(endpoint)) {
    followers.set(endpoint, { started: Pages.follow(endpoint, folder, () => scenarioOf(runner)), owners: new Set() });
  }
  const { started, owners } = followers.get(endpoint);
  owners.add(owner);
  const pages = await started;
  for (const context of owner.contexts?.() ?? [owner]) followContext(context, pages);
  before(owner, "close", () => {
    if (!owners.delete(owner) || owners.size > 0) return pages.save();
    followers.delete(endpoint);
    return pages.end();
  });
  if (!owner.contexts) return;
  followed.set(owner, pages);
  if (followed.has(owner._instrumentation)) return;
  followed.set(owner._instrumentation, true);
  owner._instrumentation.addListener({
    runAfterCreateBrowserContext(context) {
      if (followed.has(context.browser())) followContext(context, followed.get(context.browser()));
    },
  });
}

function cannotFollow(what, folder, runner) {
  const journal = new PageJournal(folder, () => scenarioOf(runner));
  journal.note("lost", `${what} gives no coverage`);
}

module.exports = { cannotFollow, followPages, freeEndpoint };
