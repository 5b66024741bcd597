// Holds Playwright's pages to the origin guard, however they come to an address.
"use strict";
/* oxlint-disable no-underscore-dangle -- `_instrumentation` is Playwright's name. */

const { send } = require("../../probes/channel.cjs");

const { TRUEGREEN_BROWSER } = process.env;
const rules = () => import(TRUEGREEN_BROWSER);
const guarded = new WeakSet();
// A new page, or one that failed to load.
const NO_APP = /^(about:|chrome-error:|$)/;

/** A scenario can catch the error, or expect to fail. It cannot take this back. */
function refuse({ message }, runner) {
  try {
    runner.info().attachments.push({ name: "origin guard", contentType: "text/plain", body: Buffer.from(message) });
  } catch {
    // No scenario is running. The main process can say so, and a worker only by ending.
    send({ event: "error", message });
    console.error(message);
    if (process.send) process.exit(1);
  }
}

function allows(url, { checkUrl, WITNESS_URL }, runner) {
  try {
    if (!NO_APP.test(url) && url !== WITNESS_URL) checkUrl(url.replace(/^blob:/, ""));
    return true;
  } catch (error) {
    refuse(error, runner);
    return false;
  }
}

function guardPage(page, guard, runner) {
  const frame = page.mainFrame();
  const checked = (navigate) => async (url, options) => {
    try {
      if (URL.canParse(url) && !NO_APP.test(url)) guard.checkUrl(url);
      const response = await navigate(url, options);
      if (!NO_APP.test(frame.url())) await guard.checkPage(frame);
      return response;
    } catch (error) {
      if (error instanceof guard.OriginError) refuse(error, runner);
      throw error;
    }
  };
  // Its errors take the name under which it is called.
  const goto = page.goto.bind(page);
  const ownOfFrame = frame.goto.bind(frame);
  const checkedOfFrame = checked(ownOfFrame);
  frame.goto = checkedOfFrame;
  // Playwright names a call by its stack, so none of ours may stand between the page's and the frame's.
  page.goto = checked((url, options) => {
    frame.goto = ownOfFrame;
    try {
      return goto(url, options);
    } finally {
      frame.goto = checkedOfFrame;
    }
  });
  // For what no request shows: a file, or a page that the scenario's own route fulfils.
  page.on("framenavigated", (moved) => moved === frame && allows(frame.url(), guard, runner));
  allows(frame.url(), guard, runner);
}

async function guardContext(context, runner) {
  if (guarded.has(context)) return;
  guarded.add(context);
  const guard = await rules();
  for (const page of context.pages()) guardPage(page, guard, runner);
  context.on("page", (page) => guardPage(page, guard, runner));
}

/** The browser's own session sees each document's request before it leaves: links, redirects and popups too. */
async function blockOtherOrigins(browser, runner) {
  const [guard, session] = await Promise.all([rules(), browser.newBrowserCDPSession()]);
  session.on("Fetch.requestPaused", async ({ requestId, frameId, request }) => {
    const target = await session.send("Target.getTargetInfo", { targetId: frameId }).catch(() => undefined);
    const isRefused = target?.targetInfo.type === "page" && !allows(request.url, guard, runner);
    const [method, more] = isRefused ? ["failRequest", { errorReason: "BlockedByClient" }] : ["continueRequest", {}];
    // The page may be gone by now.
    await session.send(`Fetch.${method}`, { requestId, ...more }).catch(() => {});
  });
  await session.send("Fetch.enable", { patterns: [{ resourceType: "Document", urlPattern: "http*" }] });
}

async function guardBrowser(browser, runner) {
  const { _instrumentation: instrumentation } = browser.browserType();
  if (!guarded.has(instrumentation)) {
    guarded.add(instrumentation);
    instrumentation.addListener({ runAfterCreateBrowserContext: (context) => guardContext(context, runner) });
  }
  await Promise.all(browser.contexts().map((context) => guardContext(context, runner)));
  if (browser.browserType().name() === "chromium") await blockOtherOrigins(browser, runner);
}

/** `way` names a method of the browser type that gives a browser, or a context with one to itself. */
function guardEach(type, way, runner) {
  const original = type[way];
  type[way] = async (...given) => {
    const made = await original.apply(type, given);
    const browser = made.contexts ? made : made.browser();
    if (browser) await guardBrowser(browser, runner);
    if (browser !== made) await guardContext(made, runner);
    return made;
  };
}

module.exports = { guardEach };
