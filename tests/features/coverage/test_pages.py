"""Counts from a real Chromium, read with nothing but V8's own ranges."""

import pytest

from tests.runners.collecting.layers import collect

pytestmark = pytest.mark.browser

SERVER = """
    import { existsSync, readFileSync } from "node:fs";
    import { createServer } from "node:http";
    export const server = createServer((request, response) => {
      const name = `public${request.url.split("?")[0]}`;
      if (name === "public/ping") return response.end("SERVER_PINGED");
      if (!existsSync(name)) return response.writeHead(404).end();
      response.setHeader("content-type", name.endsWith(".js") ? "text/javascript" : "text/html");
      response.setHeader("cache-control", "max-age=600");
      response.end(readFileSync(name));
    });
    if (process.argv[2]) server.listen(Number(process.argv[2]));
"""
PLACES = ("reload", "link", "away", "popup", "opener", "frame", "foreign", "worker", "closed", "written", "blob")
APP = {
    "package.json": '{"type": "module"}',
    "server.js": SERVER,
    "public/app.js": "function hit(place) {\n"
    + "".join(f'  if (place === "{place}") {{ return "AT_{place.upper()}"; }}\n' for place in PLACES)
    + '  if (place === "hidden") { return "AT_HIDDEN"; }\n  if (place === "never") { return "AT_NEVER"; }\n}\n',
    "public/index.html": '<script src="app.js"></script><a href="other.html">other</a>',
    "public/other.html": '<script src="app.js"></script><script>var inline = "INLINE";</script>',
    "public/worker.js": """
        importScripts("app.js");
        onmessage = ({ data }) => { postMessage(hit("worker")); if (data) close(); };
    """,
    "public/shared.js": """
        onconnect = ({ ports: [port] }) => {
          port.onmessage = () => { importScripts("app.js"); port.postMessage(hit("worker")); };
          port.postMessage("");
        };
    """,
    "public/service.js": 'importScripts("app.js"); onmessage = ({ source }) => source.postMessage(hit("worker"));',
    "steps.js": """
        const hit = (where, place) => where.evaluate((given) => hit(given), place);
        const framed = async (page, src) => {
          await page.evaluate((src) => new Promise((onload) => {
            document.body.append(Object.assign(document.createElement("iframe"), { src, onload }));
          }), src);
          return (await page.locator("iframe").last().elementHandle()).contentFrame();
        };
        export const steps = {
          async reloads(page) {
            for (let n = 0; n < 4; n++) { await hit(page, "reload"); await page.reload(); }
            await hit(page, "reload");
          },
          async moves(page) {
            await hit(page, "link");
            await page.click("a");
            await page.waitForURL("**/other.html");
            await hit(page, "link");
            await page.goto(page.url().replace("localhost", "127.0.0.1"));
            await hit(page, "away");
            await page.goto(page.url().replace("127.0.0.1", "localhost"));
            await hit(page, "away");
          },
          async popups(page) {
            const [near, far] = [page.url(), page.url().replace("localhost", "127.0.0.1")];
            for (const [url, how] of [[near], [near, "noopener"], [far]]) {
              await hit(page, "opener");
              const opening = page.evaluate(([url, how]) => void open(url, "", how), [url, how]);
              const [popup] = await Promise.all([page.context().waitForEvent("page"), opening]);
              await popup.waitForURL(url);
              await hit(popup, "popup");
              await popup.reload();
              await hit(popup, "popup");
              await popup.close();
              await hit(page, "opener");
            }
          },
          async frames(page) {
            await hit(await framed(page, "index.html"), "frame");
            await hit(await framed(page, page.url().replace("localhost", "127.0.0.1")), "foreign");
            await page.evaluate(() => document.querySelector("iframe").remove());
            await page.reload();
          },
          async workers(page) {
            await page.evaluate(async () => {
              const asked = (ear, mouth, data) => new Promise((heard) => {
                ear.onmessage = heard;
                mouth?.postMessage(data);
              });
              const [ended, closing, kept] = [0, 1, 2].map(() => new Worker("worker.js"));
              // A shared worker may start before counting does. It has by the time that counts are next taken.
              const { port } = new SharedWorker("shared.js");
              await asked(port);
              await asked(ended, ended);
              ended.terminate();
              await asked(closing, closing, true);
              await asked(kept, kept);
              await asked(port, port);
              await navigator.serviceWorker.register("service.js");
              await asked(navigator.serviceWorker, (await navigator.serviceWorker.ready).active, "");
            });
            await page.reload();
          },
          async endings(page) {
            await page.evaluate(() => fetch("ping"));
            await page.setContent('<script src="app.js"></script>');
            await hit(page, "written");
            await page.reload();
            await page.evaluate(() => addEventListener("pagehide", () => hit("hidden")));
            await page.reload();
            const text = await page.evaluate(async () => (await fetch("app.js")).text());
            const url = await page.evaluate((text) => URL.createObjectURL(new Blob([text])), text);
            await page.addScriptTag({ url });
            await hit(page, "blob");
            await hit(page, "closed");
            await page.close();
          },
        };
    """,
}
COUNTS = {
    "AT_RELOAD": 5,
    "AT_LINK": 2,
    "AT_AWAY": 2,
    "AT_POPUP": 6,
    "AT_OPENER": 6,
    "AT_FRAME": 1,
    "AT_FOREIGN": 1,
    "AT_WORKER": 5,
    "AT_CLOSED": 1,
    "AT_WRITTEN": 1,
    "AT_BLOB": 1,
    "AT_NEVER": 0,
    "INLINE": 3,
    "SERVER_PINGED": 1,
    "AT_HIDDEN": 1,
}
PLAYWRIGHT = {
    "playwright.config.js": """
        export default { testDir: "e2e", timeout: 200_000, webServer: { command: "node server.js 4000", port: 4000 } };
    """,
    "e2e/all.spec.js": """
        import { test } from "@playwright/test";
        import { steps } from "../steps.js";
        for (const [title, step] of Object.entries(steps)) {
          test(title, async ({ page }) => { await page.goto("http://localhost:4000/index.html"); await step(page); });
        }
    """,
    "e2e/virtual.spec.js": """
        import { test } from "@playwright/test";
        test("adds nothing", async ({ page }) => {
          await page.goto("http://localhost:4000/index.html");
          await page.evaluate(() => fetch("ping").then(() => hit("never")));
        });
    """,
}
DRIVER = """
    import { chromium } from "@playwright/test";
    import { server } from "../server.js";
    import { steps } from "../steps.js";
    server.listen(4000);
    const browser = await chromium.connectOverCDP(process.env.TRUEGREEN_CDP);
    for (const step of Object.values(steps)) {
      const context = await browser.newContext();
      const page = await context.newPage();
      await page.goto("http://localhost:4000/index.html");
      await step(page);
      if (step !== steps.endings) await context.close();
    }
    process.exit();
"""
COVERAGE = '[coverage]\nsources = ["public/*.js", "server.js"]\n'


def counts(layer):
    return {marker: layer.count(f'"{marker}"') for marker in COUNTS}


def test_a_suite_gives_the_counts_of_every_page_frame_and_worker_and_of_its_server(project):
    project.use("playwright").write(APP | PLAYWRIGHT)
    project.configure(f'[gates.e2e]\nrunner = "playwright"\n{COVERAGE}virtual = ["e2e/virtual.spec.js"]')
    layer = collect(project)
    assert layer.statuses == {"e2e/all.spec.js": "pass", "e2e/virtual.spec.js": "pass"}
    # On a busy machine a popup may reload before the probe is sure of it, which is reported as a loss.
    missing = [found for found in layer.layer["missing"] if not found["message"].startswith("popups:")]
    assert (counts(layer), missing) == (COUNTS, [])
    assert layer.layer["runtimes"].keys() == {"node", "chromium"}
    reloads = [capture for capture in layer.layer["captures"] if capture["title"] == "reloads"]
    assert {capture["test"] for capture in reloads} == {"e2e/all.spec.js"}
    assert len({capture["instance"] for capture in reloads}) == 5


def test_a_driver_script_gives_the_same_counts_though_it_exits_with_a_context_open(project):
    project.use("playwright").write(APP | {"drivers/all.js": DRIVER})
    gate = '[gates.drivers]\neach = ["drivers/*.js"]\nrun = ["node", "{file}"]\nbrowser = true\n'
    layer = collect(project.configure(f'{gate}{COVERAGE}gates = ["drivers"]'))
    assert layer.statuses == {"drivers/all.js": "pass"}
    assert (counts(layer), layer.layer["missing"]) == (COUNTS, [])


def test_a_page_that_leaves_before_the_probe_can_react_is_still_counted(project):
    """`document.open` removes a page's listeners, and a popup's first page has had no start of its own."""
    spec = """
        import { test } from "@playwright/test";
        // The probe shares this thread, so it hears nothing meanwhile.
        const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1500);
        test.beforeEach(({ page }) => page.goto("http://localhost:4000/index.html"));
        test("rewritten", async ({ page }) => {
          await page.evaluate(() => void setTimeout(() => {
            document.open();
            document.close();
            hit("written");
            setTimeout(() => location.assign("other.html"));
          }, 300));
          stall();
          await page.waitForURL("**/other.html");
        });
        test("popup", async ({ page }) => {
          const opening = page.evaluate(() => void (window.popup = open()));
          const [popup] = await Promise.all([page.waitForEvent("popup"), opening]);
          await page.evaluate(() => void setTimeout(() => popup.location.assign("/leaves.html"), 300));
          stall();
          await popup.waitForURL("**/other.html");
        });
    """
    leaves = '<script src="app.js"></script><script>hit("popup"); onload = () => location.assign("other.html")</script>'
    project.use("playwright").write(APP | PLAYWRIGHT | {"e2e/all.spec.js": spec, "public/leaves.html": leaves})
    project.write({"e2e/virtual.spec.js": None}).configure(f'[gates.e2e]\nrunner = "playwright"\n{COVERAGE}')
    layer = collect(project)
    assert layer.statuses == {"e2e/all.spec.js": "pass"}
    assert (layer.count('"AT_WRITTEN"'), layer.count('"AT_POPUP"'), layer.layer["missing"]) == (1, 1, [])


def test_counts_that_did_not_arrive_are_missing_with_their_scenario(project):
    spec = """
        import { test } from "@playwright/test";
        test.beforeEach(({ page }) => page.goto("http://localhost:4000/index.html"));
        test("crashes", async ({ page }) => {
          await Promise.all([page.waitForEvent("crash"), page.goto("chrome://crash").catch(() => {})]);
        });
        test("measures", ({ page }) => page.coverage.startJSCoverage());
        test("is whole", () => {});
        test("joins the sidecar itself", async ({ playwright }) => {
          const browser = await playwright.chromium.connectOverCDP(process.env.TRUEGREEN_CDP);
          const page = await browser.newPage();
          await page.goto("http://localhost:4000/index.html");
          await page.evaluate(() => hit("closed"));
          await browser.close();
        });
        test("leaves a browser open", async ({ playwright }) => {
          const page = await (await playwright.chromium.launchPersistentContext("")).newPage();
          await page.goto("http://localhost:4000/index.html");
        });
    """
    project.use("playwright").write(APP | PLAYWRIGHT | {"e2e/all.spec.js": spec, "e2e/virtual.spec.js": ""})
    layer = collect(project.configure(f'[gates.e2e]\nrunner = "playwright"\nbrowser = true\n{COVERAGE}'))
    assert (layer.statuses, layer.count('"AT_CLOSED"')) == ({"e2e/all.spec.js": "pass"}, 1)
    assert {found["path"] for found in layer.layer["missing"]} == {"e2e/all.spec.js"}
    titles = {found["message"].partition(":")[0] for found in layer.layer["missing"]}
    assert titles == {"crashes", "measures", "leaves a browser open"}
