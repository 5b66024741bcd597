"""The `playwright` runner, on the example app and a real Chromium."""

import base64
import socket
import tomllib

import pytest

from tests.support.project import ENGINE
from tests.support.web import web_app

pytestmark = pytest.mark.browser

IMPORT = 'import { expect, test } from "@playwright/test";\n'
SPECS = {"e2e/about.spec.js", "e2e/notes.spec.js"}


@pytest.fixture
def app(project):
    app = web_app(project)
    return without_own_sandbox(app).commit() if ENGINE in ("landlock", "none") else app


def without_own_sandbox(app):
    """Root can have Chromium's sandbox only in a user namespace."""
    if "own_sandbox" in (app.root / "truegreen.toml").read_text():
        return app
    return edit(app, "truegreen.toml", "[gates.e2e]", "[sandbox.browser]\nown_sandbox = false\n[gates.e2e]")


def edit(app, path, old, new):
    text = (app.root / path).read_text()
    assert old in text
    return app.write({path: text.replace(old, new)})


def results(result):
    return {(test["project"], test["file"].removeprefix("e2e/")): test for test in result.gate("e2e")["tests"]}


def test_the_example_passes_is_reused_and_fails_on_what_works_only_on_localhost(app):
    edit(app, "playwright.config.js", "use: {", 'use: { screenshot: "only-on-failure", trace: "retain-on-failure",')
    before = app.commit().state()
    result = app.check()
    assert (result.files(gate="e2e"), result.files(gate="drivers")) == (SPECS, {"drivers/copy.js"})
    assert "origin guard: http://notes.test:4173 is not a secure" in (result.run_dir / "logs/e2e.log").read_text()
    assert app.state() == before
    assert app.check().files("reuse", "e2e") == SPECS

    edit(app, "public/app.js", 'crypto.getRandomValues(new Uint32Array(2)).join("-")', "crypto.randomUUID()")
    result = app.check("e2e", expect=1)
    assert result.reason("e2e/notes.spec.js", "e2e")["kind"] == "served"
    [failure] = results(result)["", "notes.spec.js"]["failures"]
    assert (failure["title"], failure["line"], failure["in_case"]) == ("a note is still there after a reload", 8, True)
    assert list((result.run_dir / "artifacts").rglob("error-context.md"))
    [trace], [picture] = (list(result.run_dir.glob(f"artifacts/**/*.{kind}")) for kind in ("zip", "png"))
    shown = app.truegreen("show").out
    assert f"trace: npx playwright show-trace {trace}\n" in shown and f"screenshot: {picture}\n" in shown
    app.truegreen("show", "--html")
    page = (result.run_dir / "index.html").read_text()
    assert base64.b64encode(picture.read_bytes()).decode() in page and '"failing">8 | await expect(' in page
    picture.unlink()
    picture.symlink_to(app.root / "server.js")
    assert "screenshot: " not in app.truegreen("show").out


def test_only_a_spec_or_a_mapped_path_spares_the_other_specs(app):
    app.commit({"e2e/notes.spec.js": IMPORT + 'import "../server.js";\ntest("a", () => {});', "README.md": ""})
    app.commit({"server.js": "// Reads no file.", "e2e/other.spec.js": IMPORT + 'test("a", () => {});'})
    every = SPECS | {"e2e/other.spec.js"}
    for path, expected in {
        "e2e/other.spec.js": {"e2e/other.spec.js"},
        "public/about.html": {"e2e/about.spec.js"},
        "public/app.js": every,
        "server.js": every,
        "README.md": every,
    }.items():
        app.commit({path: (app.root / path).read_text() + "\n"})
        assert app.plan("--base", "HEAD~", "e2e").files() == expected, path
    assert app.plan("--base", "HEAD~", "drivers").files() == {"drivers/copy.js"}
    edit(app, "truegreen.toml", '"playwright"', '"playwright"\ninputs = ["**", "!README.md"]').commit()
    assert app.write({"README.md": "More"}).plan("--base", "HEAD", "e2e").files() == set()


def test_each_scenario_is_judged_and_projects_keep_their_order(app):
    app.env["TRUEGREEN_ENGINE"] = "bubblewrap"  # It needs a /tmp of its own, and Chromium's sandbox.
    config = """
        export default {
          testDir: "e2e", retries: 1, workers: 1, timeout: 200_000, reporter: "html", shard: { current: 2, total: 2 },
          projects: [{ name: "setup", testMatch: "*.setup.ts" }, { name: "main", dependencies: ["setup"] }],
        };
    """
    specs = {
        "in.setup.ts": 'import fs from "node:fs"; test("in", (): void => fs.writeFileSync("/tmp/in", ""));',
        "[a+b] $.spec.ts": 'import fs from "node:fs"; test("after", () => { fs.statSync("/tmp/in"); });',
        "flaky.spec.js": """test.describe.serial("group", () => {
            test("steady", () => {});
            test("second time", ({}, { retry }) => expect(retry).toBe(1));
        });""",
        "mixed.spec.js": 'test.skip("off", () => {}); test.fail("known", () => expect(1).toBe(2));',
        "serial.spec.js": """test.describe.serial("group", () => {
            test("a", () => expect(1).toBe(2));
            test("b", () => {});
        });""",
        "own.spec.js": """test("sandbox", async ({ page }) => {
            await page.goto("chrome://sandbox");
            await page.getByText("You are adequately sandboxed").waitFor();
        });""",
        "snapshot.spec.js": 'test("new", () => expect("text").toMatchSnapshot());',
    }
    files = {f"e2e/{name}": IMPORT + text for name, text in specs.items()}
    app.write({"playwright.config.js": config, **dict.fromkeys(SPECS), **files}).configure(
        '[gates.e2e]\nrunner = "playwright"'
    )
    result = app.check("--keep-going", expect=1)
    found = {key: (t["status"], t["passed"], t["skipped"], t["flaky"]) for key, t in results(result).items()}
    assert found == {
        ("setup", "in.setup.ts"): ("pass", 1, 0, False),
        ("main", "[a+b] $.spec.ts"): ("pass", 1, 0, False),
        ("main", "flaky.spec.js"): ("pass", 2, 0, True),
        ("main", "mixed.spec.js"): ("pass", 1, 1, False),
        ("main", "own.spec.js"): ("pass", 1, 0, False),
        ("main", "serial.spec.js"): ("fail", 0, 0, False),
        ("main", "snapshot.spec.js"): ("fail", 0, 0, False),
    }
    assert [failure["title"] for failure in results(result)["main", "serial.spec.js"]["failures"]] == ["group > a"]
    assert result.ids == set()

    flaky = app.configure('[gates.e2e]\nrunner = "playwright"\nargs = ["--trace=on-first-retry"]')
    assert "flaky: it passed only after a retry\n  trace: npx" in flaky.truegreen("check", "--only", "e2e/flaky*").out

    app.commit().write({"e2e/in.setup.ts": IMPORT + 'test("in", () => expect(1).toBe(2));'})
    assert len(app.plan("--base", "HEAD").files()) == len(specs)
    assert "in.setup.ts > in" in app.check("--only", "e2e/mixed.spec.js", expect=1).out


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        ({"e2e/notes.spec.js": IMPORT + 'test.only("a", () => {});'}, 1, "forbid-only"),
        ({"e2e/notes.spec.js": "test("}, 1, "SyntaxError"),
        ({"e2e/notes.spec.js": "", "e2e/about.spec.js": ""}, 3, "no-tests"),
        ({"server.js": "process.exit(4)"}, 1, "webServer"),
        ({"playwright.config.js": "export default {"}, 3, "no-listing"),
        (
            {"playwright.config.js": 'process.env.NODE_OPTIONS = ""; export default {};'},
            1,
            "does not reach the workers",
        ),
    ],
)
def test_a_suite_that_did_not_really_run_does_not_pass(app, files, code, words):
    assert words in app.write(files).check("e2e", expect=code).out


@pytest.mark.parametrize("sidecar", ["false", "true"])
def test_no_scenario_gets_around_the_origin_guard(app, sidecar):
    spec = """
        import { createServer } from "node:http";
        let asked = 0;
        const server = createServer((request, response) => {
          if (request.url === "/away") return response.writeHead(302, { location: LOCAL }).end();
          response.end(`${++asked}`);
        }).unref();
        const LOCAL = "http://localhost:4999/";
        test.beforeAll(() => void server.listen(4999));
        test.beforeEach(({ page }) => page.goto("/"));
        test("typed", ({ page }) => page.goto(LOCAL).catch(() => {}));
        test("file", ({ page }) => page.goto("file:///etc/hosts").catch(() => {}));
        test("redirect", ({ page }) => page.goto("http://notes.test:4999/away").catch(() => {}));
        test("popup", async ({ page, context }) => {
          await Promise.all([context.waitForEvent("requestfailed"), page.evaluate((url) => void open(url), LOCAL)]);
        });
        test("routed", async ({ page }) => {
          await page.route(LOCAL, (route) => route.fulfill({ body: "" }));
          await Promise.all([page.waitForURL(LOCAL), page.evaluate((url) => void (location = url), LOCAL)]);
        });
        test("nothing was loaded", () => expect(asked).toBe(0));
        test("refused", ({ page }) => page.goto("http://notes.test:4998/"));
    """
    edit(app, "truegreen.toml", '"playwright"', f'"playwright"\nbrowser = {sidecar}')
    result = app.write({"e2e/notes.spec.js": IMPORT + spec}).check("e2e", "--keep-going", expect=1)
    about, notes = results(result).values()
    assert (about["status"], notes["status"], notes["passed"]) == ("pass", "fail", 6)
    messages = {failure["title"]: failure["message"] for failure in notes["failures"]}
    assert messages.keys() == {"typed", "file", "redirect", "popup", "routed", "refused"}
    assert messages["refused"].startswith("Error: page.goto: ")
    assert "hostname-refused" in result.ids and "loopback-private" not in result.ids


def test_with_no_engine_the_name_still_resolves_and_a_secure_context_is_caught(app):
    without_own_sandbox(app).env["TRUEGREEN_ENGINE"] = "none"
    edit(app, "playwright.config.js", "4173", str(free_port()))
    flag = "`--unsafely-treat-insecure-origin-as-secure=${config.use.baseURL}`"
    secure = f'import config from "../playwright.config.js";\ntest.use({{ launchOptions: {{ args: [{flag}] }} }});'
    result = edit(app, "e2e/notes.spec.js", IMPORT, IMPORT + secure).check("e2e", "--keep-going", expect=1)
    about, notes = results(result).values()
    assert (about["status"], result.ids) == ("pass", {"hostname-loopback"})
    assert "is a secure context" in notes["failures"][0]["message"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def test_a_browser_that_cannot_be_launched_is_no_failure_of_the_tests(app):
    edit(app, "playwright.config.js", "baseURL: origin", 'launchOptions: { executablePath: "/bin/false" }')
    assert app.check("e2e", expect=2).ids == {"browser-not-started"}


@pytest.mark.parametrize(
    ("scripts", "expected"),
    [
        ("{}", {"runner": "playwright"}),
        (
            '{"test": "playwright test --headed --project main"}',
            {"runner": "playwright", "args": ["--project", "main"]},
        ),
    ],
)
def test_init_finds_the_suite(app, scripts, expected):
    app.write({"truegreen.toml": None, "package.json": f'{{"scripts": {scripts}}}'}).truegreen("init")
    assert tomllib.loads((app.root / "truegreen.toml").read_text())["gates"] == {"playwright": expected}
