// Hands Playwright the gate's Chromium, and puts each browser that it gets under the origin guard.
"use strict";
/* oxlint-disable no-underscore-dangle -- `_defaultLaunchOptions` is Playwright's name. */

const { existsSync, writeFileSync } = require("node:fs");
const { spy } = require("../../probes/watch/wrap.cjs");

const { TRUEGREEN_CDP: sidecar } = process.env;
// Chromium keeps a socket in its TMPDIR, and the path of a socket must be short.
const LONGEST_TMPDIR = 50;
const OF_A_LAUNCH = ["args", "channel", "executablePath", "proxy"];
const WAYS = ["launch", "launchPersistentContext", "connect", "connectOverCDP"];

/** Screenshots are tied to a build, so the one that Playwright downloaded comes before the system's. */
function executableFor(chromium, { executablePath, channel }, { executables, isNamed }) {
  if (executablePath || (channel && channel !== "chromium")) return executablePath;
  const full = chromium.executablePath();
  const shell = full.replace(/chromium(-\d+)\/.*/, "chromium_headless_shell$1");
  const isDownloaded = existsSync(full) || (!channel && existsSync(shell));
  return isDownloaded && !isNamed ? undefined : executables.find((path) => existsSync(path));
}

function launchOptions(chromium, given, settings, endpoint) {
  const env = given.env ?? process.env;
  const theirs = (given.args ?? []).filter((flag) => !settings.ownSandbox || flag !== "--no-sandbox");
  return {
    ...given,
    executablePath: executableFor(chromium, given, settings),
    args: [...settings.flags, ...theirs, ...(endpoint ? [`--remote-debugging-port=${endpoint.port}`] : [])],
    chromiumSandbox: settings.ownSandbox,
    env: env.TMPDIR?.length > LONGEST_TMPDIR ? { ...env, TMPDIR: "/tmp" } : env,
  };
}

const isSidecar = (url) => Boolean(sidecar) && URL.canParse(url) && new URL(url).port === new URL(sidecar).port;

function adaptChromium(playwright, settings, runner) {
  const { chromium } = playwright;
  const { launch, launchPersistentContext, connectOverCDP } = chromium;
  const coverage = settings.captures ? require("./playwright-pages.cjs") : undefined;
  const merged = (options) => ({ ...playwright._defaultLaunchOptions, ...options });
  async function followed(owner, endpoint) {
    await coverage?.followPages(owner, endpoint, settings.captures, runner);
    return owner;
  }
  async function launched(how, options) {
    const endpoint = await coverage?.freeEndpoint();
    const owner = await how(launchOptions(chromium, merged(options), settings, endpoint)).catch((error) => {
      writeFileSync(settings.trouble, error.message);
      throw error;
    });
    return followed(owner, endpoint?.origin);
  }
  async function joined(options) {
    const { slowMo, artifactsDir, ...rest } = merged(options);
    const ignored = OF_A_LAUNCH.filter((name) => rest[name] && rest[name].length !== 0).join(", ");
    if (ignored) console.warn(`truegreen: the sidecar is running already, so it ignores ${ignored}`);
    return followed(await connectOverCDP.call(chromium, sidecar, { slowMo, artifactsDir, isLocal: true }), sidecar);
  }
  chromium.launch = (options) => (sidecar ? joined(options) : launched(launch.bind(chromium), options));
  chromium.connectOverCDP = async (endpoint, options) => {
    const browser = await connectOverCDP.call(chromium, endpoint, options);
    if (isSidecar(endpoint.endpointURL ?? endpoint)) return followed(browser, sidecar);
    coverage?.cannotFollow("a browser that is not the sidecar", settings.captures, runner);
    return browser;
  };
  chromium.launchPersistentContext = (folder, options) =>
    launched(launchPersistentContext.bind(chromium, folder), options);
}

function adapt(playwright, settings, runner) {
  adaptChromium(playwright, settings, runner);
  for (const type of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    for (const way of WAYS) {
      if (settings.isGuarded) require("./guard.cjs").guardEach(type, way, runner);
      if (!settings.captures || (type === playwright.chromium && way !== "connect")) continue;
      const what = `${type.name()}.${way}`;
      spy(type, way, () => require("./playwright-pages.cjs").cannotFollow(what, settings.captures, runner));
    }
  }
}

module.exports = { adapt };
