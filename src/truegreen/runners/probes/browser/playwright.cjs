// Hands Playwright the gate's Chromium, and puts each browser that it gets under the origin guard.
"use strict";
/* oxlint-disable no-underscore-dangle -- `_defaultLaunchOptions` is Playwright's name. */

const { existsSync, writeFileSync } = require("node:fs");
const { guardBrowser, guardContext } = require("./guard.cjs");

const { TRUEGREEN_CDP: sidecar, TRUEGREEN_HOST: host } = process.env;
// Chromium keeps a socket in its TMPDIR, and the path of a socket must be short.
const LONGEST_TMPDIR = 50;
const OF_A_LAUNCH = ["args", "channel", "executablePath", "proxy"];

/** Screenshots are tied to a build, so the one that Playwright downloaded comes before the system's. */
function executableFor(chromium, { executablePath, channel }, { executables, isNamed }) {
  if (executablePath || (channel && channel !== "chromium")) return executablePath;
  const full = chromium.executablePath();
  const shell = full.replace(/chromium(-\d+)\/.*/, "chromium_headless_shell$1");
  const isDownloaded = existsSync(full) || (!channel && existsSync(shell));
  return isDownloaded && !isNamed ? undefined : executables.find((path) => existsSync(path));
}

function launchOptions(chromium, given, settings) {
  const env = given.env ?? process.env;
  return {
    ...given,
    executablePath: executableFor(chromium, given, settings),
    args: [...settings.flags, ...(given.args ?? []).filter((flag) => !settings.ownSandbox || flag !== "--no-sandbox")],
    chromiumSandbox: settings.ownSandbox,
    env: env.TMPDIR?.length > LONGEST_TMPDIR ? { ...env, TMPDIR: "/tmp" } : env,
  };
}

function connect(chromium, given) {
  const ignored = OF_A_LAUNCH.filter((name) => given[name] && given[name].length !== 0);
  if (ignored.length > 0) console.warn(`truegreen: the sidecar is running already, so it ignores ${ignored.join(", ")}`);
  return chromium.connectOverCDP(sidecar, { slowMo: given.slowMo, artifactsDir: given.artifactsDir, isLocal: true });
}

/** Has `look` see what `owner[name]` gives, before the caller does. */
function after(owner, name, look) {
  const original = owner[name];
  owner[name] = async function (...given) {
    const made = await original.apply(this, given);
    await look(made);
    return made;
  };
}

function adaptLaunches(playwright, settings) {
  const { chromium } = playwright;
  const { launch, launchPersistentContext } = chromium;
  const merged = (options) => ({ ...playwright._defaultLaunchOptions, ...options });
  async function started(how, options) {
    try {
      return await how(launchOptions(chromium, merged(options), settings));
    } catch (error) {
      writeFileSync(settings.trouble, error.message);
      throw error;
    }
  }
  chromium.launch = (options) =>
    sidecar ? connect(chromium, merged(options)) : started((ours) => launch.call(chromium, ours), options);
  chromium.launchPersistentContext = (folder, options) =>
    started((ours) => launchPersistentContext.call(chromium, folder, ours), options);
}

function adapt(playwright, settings, runner) {
  adaptLaunches(playwright, settings);
  if (!host) return;
  for (const type of [playwright.chromium, playwright.firefox, playwright.webkit]) {
    for (const name of ["launch", "connect", "connectOverCDP"]) {
      after(type, name, (browser) => guardBrowser(browser, runner));
    }
    after(type, "launchPersistentContext", async (context) => {
      if (context.browser()) await guardBrowser(context.browser(), runner);
      await guardContext(context, runner);
    });
  }
}

module.exports = { adapt };
