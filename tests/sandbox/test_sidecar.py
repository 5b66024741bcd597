"""A real Chromium beside a gate, and the module that driver scripts import."""

import json
import os
import socket

import psutil
import pytest

from scripts.toolchain import toolchain
from tests.support.project import wait_until
from truegreen.config.load import load_policy
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

pytestmark = pytest.mark.browser

HOST = '[sandbox]\nhostname = "app.test"\n'
DRIVERS = '[gates.drivers]\neach = ["drivers/*.mjs"]\nrun = ["node", "{file}"]\nbrowser = true\ntimeout = 200\n'
# A driver that needs no package, and emulates no focus.
BARE = """
    import { once } from "node:events";
    import { createServer } from "node:http";
    export const kit = await import(process.env.TRUEGREEN_BROWSER);
    export const browser = await kit.connect();
    const server = createServer((request, response) => {
      if (request.url === "/away") return response.writeHead(302, { location: `http://localhost:${port}/` }).end();
      response.writeHead(200, { "content-type": "text/html" }).end(`<input value="${request.socket.localAddress}">`);
    });
    await once(server.listen(0), "listening");
    export const { port } = server.address();
    const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await browser.send("Target.attachToTarget", { targetId, flatten: true });
    export const tell = (method, params) => browser.send(method, params, sessionId);
    await tell("Page.enable");
    export const page = {
      async goto(url) {
        const loaded = new Promise((go) => browser.listen(({ method }) => method === "Page.loadEventFired" && go()));
        await tell("Page.navigate", { url });
        await loaded;
      },
      async evaluate(expression) {
        return (await tell("Runtime.evaluate", { expression, returnByValue: true })).result.value;
      },
    };
"""
LOOK = """
    import { kit, page, port } from "./bare.mjs";
    await kit.openApp(page, kit.appUrl(port));
    const seen = await page.evaluate("({ address: document.querySelector('input').value, online: navigator.onLine })");
    const answers = (url) => fetch(url).then(() => true, () => false);
    seen.cdpOnAddress = await answers(`${process.env.TRUEGREEN_CDP.replace("127.0.0.1", "app.test")}/json/version`);
    seen.hostListener = process.argv[2] && (await answers(`http://127.0.0.1:${process.argv[2]}/`));
    await page.goto("chrome://sandbox");
    seen.isSandboxed = (await page.evaluate("document.body.innerText")).includes("You are adequately sandboxed");
    console.log(JSON.stringify(seen));
    process.exit();
"""


def browsers_of(project):
    processes = psutil.process_iter(["environ"])
    return [one for one in processes if str(project.base) in (one.info["environ"] or {}).get("HOME", "")]


def test_the_gate_and_a_sandboxed_chromium_share_a_network_that_is_theirs_alone(project):
    project.configure(HOST).write({"bare.mjs": BARE, "look.mjs": LOOK})
    with socket.create_server(("127.0.0.1", 0)) as ours:
        result = project.truegreen("run", "--browser", "--", "node", "look.mjs", str(ours.getsockname()[1]))
    logged, seen = result.out.splitlines()
    assert logged.startswith("origin guard: http://app.test:")
    assert json.loads(seen) == {
        "address": "::ffff:10.213.7.1",
        "online": True,
        "cdpOnAddress": False,
        "hostListener": False,
        "isSandboxed": True,
    }
    assert (result.code, result.err, browsers_of(project)) == (0, "", [])


def test_with_no_sandbox_the_name_leads_to_loopback_the_run_says_so_and_the_guard_holds(project):
    look = LOOK.replace("await answers(`${process", "false && (`${process")
    project.configure(f'{HOST}engine = "none"\n[sandbox.browser]\nown_sandbox = false')
    result = project.write({"bare.mjs": BARE, "look.mjs": look}).truegreen("run", "--browser", "--", "node", "look.mjs")
    seen = json.loads(result.out.splitlines()[1])
    assert (seen["address"], seen["isSandboxed"], browsers_of(project)) == ("::ffff:127.0.0.1", False, [])
    assert "hostname-loopback" in result.err


def test_a_chromium_that_cannot_have_its_own_sandbox_is_refused(project):
    """Root cannot, unless an engine hides that it is root."""
    as_root = ("unshare", "--user", "--map-root-user") if os.getuid() else ()
    project.configure(f'[sandbox]\nengine = "none"\n{DRIVERS}').write({"drivers/a.mjs": ""})
    result = project.run(*as_root, "truegreen", "check", "--format", "json")
    assert (result.code, result.ids) == (2, {"browser-sandbox"})
    assert "own_sandbox = false" in result.err


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (None, "browser-missing"),
        ("echo broken >&2; exit 3", "browser-not-started"),
        ("echo DevTools listening on ws://127.0.0.1:9/x >&2; sleep 600", "browser-unreachable"),
    ],
)
def test_no_gate_runs_until_the_endpoint_answers(project, script, expected):
    program = project.base / "tools" / "browser"
    if script:
        project.write({str(program): f"#!/bin/sh\n{script}\n"})
    project.configure(f'[sandbox.browser]\nexecutable = "{program}"\n{DRIVERS}').write({"drivers/a.mjs": ""})
    assert project.check(expect=2).ids == {expected}
    doctor = project.truegreen("doctor")
    assert (doctor.code, "error   browser:" in doctor.out) == (2, True)


def test_the_sidecar_has_caps_of_its_own(project):
    program = project.base / "tools" / "browser"
    greedy = 'python3 -c \'import time; held = b"x" * (200 << 20); time.sleep(60); print("sur" + "vived")\''
    project.write({str(program): f"#!/bin/sh\necho limits $(nproc) $(df -k --output=size /dev/shm)\n{greedy}\n"})
    caps = 'memory = "100MiB"\ncpus = 1\nshm = "64MiB"'
    project.configure(f'[sandbox]\nmemory = "1GiB"\n[sandbox.browser]\nexecutable = "{program}"\n{caps}')
    said = project.truegreen("run", "--browser", "--", "true").err
    assert ("limits 1 1K-blocks 65536" in said, "memory" in said, "survived" in said) == (True, True, False)
    refused = project.truegreen("run", "--browser", "--", "true", TRUEGREEN_ENGINE="none")
    assert "sandbox.browser.memory: engine none caps nothing" in refused.err


def test_scripts_get_a_new_browser_each_are_chosen_by_name_and_cannot_pass_over_a_crash(project):
    alone = """
        import assert from "node:assert";
        import { browser } from "../bare.mjs";
        const { targetInfos } = await browser.send("Target.getTargets");
        assert.equal(targetInfos.filter(({ type }) => type === "page").length, 2);
        await browser.send("Browser.close").catch(() => {});
        process.exit();
    """
    crash = """
        import { browser } from "../bare.mjs";
        await browser.send("Browser.crash").catch(() => {});
        process.exit();
    """
    files = {"bare.mjs": BARE, "drivers/a.mjs": alone, "drivers/b.mjs": alone, "drivers/crash.mjs": crash}
    project.configure(DRIVERS).write(files)
    result = project.check("--only", "drivers/{a,b}.mjs")
    assert (result.files(), result.json["partial"]) == ({"drivers/a.mjs", "drivers/b.mjs"}, True)
    assert project.check("--only", "**/crash.mjs", expect=3).ids == {"browser-ended"}


def test_the_guard_and_the_witness_of_the_copied_module(project):
    script = """
        import assert from "node:assert/strict";
        import { page, port, tell } from "../bare.mjs";
        import { OriginError, appUrl, checkPage, clipboardWitness, openApp } from "../kit/truegreen-browser.mjs";

        const never = { goto: () => assert.fail("it was opened") };
        const others = ["localhost", "127.0.0.1", "[::1]", "app.test@localhost", "app.test.localhost", "10.213.7.1"];
        for (const url of [...others.map((host) => `http://${host}:${port}/`), "https://app.test/", "file:///", "/"]) {
          await assert.rejects(openApp(never, url), OriginError);
        }
        for (const host of ["", "localhost", "a.localhost", "127.1", "0x7f000001", "[::1]"]) {
          process.env.TRUEGREEN_HOST = host;
          assert.throws(() => appUrl(port), OriginError);
        }
        process.env.TRUEGREEN_HOST = "app.test";
        await assert.rejects(openApp(page, appUrl(port, "/away")), /on http:..localhost/);
        const secure = { evaluate: () => ({ origin: "http://app.test", isSecure: true }) };
        await assert.rejects(checkPage(secure), /is a secure/);

        await openApp(page, appUrl(port));
        assert.equal(await page.evaluate("typeof navigator.clipboard"), "undefined");
        await page.evaluate(`
          var [input, blurs, pasted] = [document.querySelector("input"), 0, {}];
          input.focus();
          addEventListener("blur", () => blurs++, true);
          addEventListener("paste", ({ clipboardData: data }) => (pasted = [...data.types].sort()));`);
        async function paste() {
          await tell("Input.dispatchKeyEvent", { type: "rawKeyDown", commands: ["paste"] });
          return page.evaluate("pasted");
        }
        const first = await clipboardWitness();
        const texts = { "text/plain": "é\\n😀", "text/html": "<b>b</b>", "a/b": "c" };
        await first.write(texts);
        assert.deepEqual(await paste(), ["a/b", "text/html", "text/plain"]);

        const second = await clipboardWitness();
        const { data } = await tell("Page.captureScreenshot", { clip: { x: 0, y: 0, width: 2, height: 2, scale: 1 } });
        await second.write({ "image/png": Buffer.from(data, "base64"), "web a/c": Uint8Array.of(0, 255) });
        const found = await second.read();
        assert.deepEqual(Object.keys(found).sort(), ["image/png", "web a/c"]);
        assert.deepEqual([found["web a/c"], found["image/png"][1]], [Uint8Array.of(0, 255), 80]);
        assert.deepEqual(await paste(), ["Files"]);
        await second.restore();
        assert.deepEqual(await first.read(), texts);
        await first.restore();
        assert.deepEqual(await second.read(), {});
        const focus = await page.evaluate("[blurs, document.hasFocus(), document.activeElement === input]");
        assert.deepEqual(focus, [0, true, true]);
        await assert.rejects(tell("Page.crash"), /the target is gone/);
        process.exit();
    """
    project.configure(HOST + DRIVERS).write({"bare.mjs": BARE, "drivers/a.mjs": script})
    assert project.truegreen("init", "--browser-module", "kit").code == 0
    assert sorted(os.listdir(project.root / "kit")) == ["truegreen-browser.d.mts", "truegreen-browser.mjs"]
    project.env["PATH"] = f"{toolchain().oldest_node}:{project.env['PATH']}"
    project.check()


def test_killing_the_run_ends_the_browser(each_engine):
    project = each_engine.configure("[sandbox.browser]\nown_sandbox = false").write({"a.js": ""})
    with project.start("run", "--browser", "--", "sh", "-c", "echo ready; sleep 600", doomed=True) as process:
        assert (process.stdout.readline(), len(browsers_of(project)) > 3) == ("ready\n", True)
        process.kill()
    wait_until(lambda: not browsers_of(project))


def test_no_browser_leaves_out_browser_gates_and_earns_no_base(project):
    gates = '[gates.lint]\nrun = "true"\n[gates.after]\nrun = "false"\nneeds = ["drivers"]\n'
    project.configure(f'{DRIVERS}{gates}[gates.e2e]\nrunner = "playwright"').commit({"drivers/a.mjs": "throw 1"})
    result = project.check("--no-browser")
    assert (result.gate()["name"], result.json["partial"]) == ("lint", True)
    assert project.plan("drivers").files() == {"drivers/a.mjs"}
    assert project.check("--no-browser", "drivers", expect=3).ids == {"nothing-to-check"}


@pytest.mark.parametrize("name", ["", "localhost", "a.localhost", "127.0.0.1", "0x7f000001", "App.test", "a:80", "a\n"])
def test_a_host_name_that_is_none_or_loopback_is_refused(name):
    with pytest.raises(Refusal, match="hostname"):
        load_policy("truegreen.toml", f"[sandbox]\nhostname = {json.dumps(name)}".encode(), RUNNERS)
