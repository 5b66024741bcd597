"""A gate with the host's network never tests a development server that runs in the checkout."""

import socket
import subprocess

import pytest

from tests.support.project import wait_until

pytestmark = pytest.mark.browser

SERVER = """
    const page = () => require("node:fs").readFileSync("page.html");
    require("node:http").createServer((_, response) => response.end(page())).listen(PORT, "127.0.0.1");
"""
CONFIG = """
    const url = "http://127.0.0.1:PORT";
    const webServer = [{ command: "node server.js", url, reuseExistingServer: true }];
    module.exports = { webServer, use: { baseURL: url } };
"""
SPEC = """
    const { expect, test } = require("@playwright/test");
    test("greets", async ({ request }) => expect(await (await request.get("/")).text()).toBe("hello"));
"""
DRIVER = """
    import { chromium } from "@playwright/test";
    const browser = await chromium.connectOverCDP(process.env.TRUEGREEN_CDP);
    const response = await (await browser.newPage()).goto("http://127.0.0.1:PORT");
    process.exit((await response.text()) === "hello" ? 0 : 1);
"""
GATES = """
    sandbox = { engine = "none", browser = { own_sandbox = false } }
    gates.e2e.runner = "playwright"
    gates.driver = { run = "node driver.mjs", browser = true }
    gates.script.run = "npm test"
"""


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def dev_server(project):
    """It serves the page on disk, which is sound. The staged one is broken."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    files = {"server.js": SERVER, "playwright.config.js": CONFIG, "a.spec.js": SPEC, "driver.mjs": DRIVER}
    project.use("playwright").configure(GATES).write(
        {name: text.replace("PORT", str(port)) for name, text in files.items()}
    )
    project.commit({"package.json": '{"scripts": {"test": "playwright test"}}', "page.html": "broken"}).write(
        {"page.html": "hello"}
    )
    with subprocess.Popen(["node", "server.js"], cwd=project.root, env=project.env) as server:
        try:
            wait_until(lambda: listens(port))
            yield server
        finally:
            server.kill()


def test_playwright_starts_its_own_server_or_none(project, dev_server):
    assert "ran before the gate began" in project.check("e2e", "--staged", expect=1).out
    dev_server.kill()
    dev_server.wait()
    project.check("e2e")


def test_a_command_that_would_reuse_it_is_not_run(project, dev_server):
    assert project.check("script", "--staged", expect=3).ids == {"server-reused"}
    dev_server.kill()
    dev_server.wait()
    assert project.plan("script").gate()["action"] == "run"


def test_chromium_cannot_reach_it(project, dev_server):
    assert "server-withheld" in project.check("driver", "--staged", expect=1).ids
