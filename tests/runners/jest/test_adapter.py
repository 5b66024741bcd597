import json
import shutil

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import AWKWARD_NAMES, Example, project
from truegreen.model.suite import Alias
from truegreen.model.suite import TestFile as File

GOOD = 'test("good", () => {});'
LATER = "() => new Promise((done) => setTimeout(done, 50))"
EXAMPLES = {
    "a-wrong": Example('\ndescribe("d", () => { test("a", () => expect([1]).toEqual([2])); })', "fail", "+   1"),
    "good": Example(GOOD + 'test.skip("b", () => {}); test.todo("c");', "pass", "", (1, 2)),
    "skipped": Example('describe.skip("d", () => { test("a", () => {}); })', "pass", "", (0, 1)),
    "flaky": Example('jest.retryTimes(1); let n = 0; test("a", () => expect(n++).toBe(1))', "pass", "", (1, 0)),
    "only": Example(GOOD + '\ntest.only("b", () => {})', "fail", "stray `only`"),
    "fit": Example('fit("a", () => {})', "fail", "stray `only`"),
    "only-suite": Example('describe.only("d", () => { test("a", () => {}); })', "fail", "stray `only`"),
    "only-each": Example('test.only.each([1])("a", () => {})', "fail", "stray `only`"),
    "only-concurrent": Example('test.concurrent.only("a", async () => {})', "fail", "stray `only`"),
    "uncaught": Example(
        f'test("a", {LATER}); beforeAll(() => {{ setTimeout(() => {{ throw Error("stray"); }}, 9); }})',
        "fail",
        "stray",
    ),
    "before": Example(GOOD + 'beforeAll(() => { throw Error("hook"); })', "fail", "hook"),
    "after": Example(GOOD + 'afterAll(() => { throw Error("hook"); })', "fail", "hook"),
    "syntax": Example("const = ;", "fail", "SyntaxError"),
    "missing-import": Example('require("./gone");' + GOOD, "fail", "Cannot find module './gone'"),
    "snapshot": Example('test("a", () => expect(1).toMatchSnapshot())', "fail", "napshot"),
    "inline-snapshot": Example('test("a", () => expect(1).toMatchInlineSnapshot())', "fail", "napshot"),
    "empty": Example("", "incomplete", 'tests = ["!empty.test.js"]'),
    "clean-env": Example('test("a", () => expect(process.env.NODE_OPTIONS).toBe("--no-warnings"))', "pass"),
}
JEST = runner_gate("jest")


def config(**settings):
    return {"package.json": json.dumps({"jest": settings})}


@pytest.fixture(params=["jest29", "jest30"])
def tools(request):
    return request.param


@pytest.mark.parametrize("tools", ["jest27", "jest28", "jest29", "jest30"])
def test_each_example_gets_its_verdict_under_a_lax_config(tmp_path, tools, subtests):
    files = {f"{name}.test.js": example.source for name, example in EXAMPLES.items()}
    gate = runner_gate("jest", args=("-u", "--watchAll"), set_env={"NODE_OPTIONS": "--no-warnings"})
    run = project(tmp_path, gate, files | config(bail=1), tools).execute(*files)
    for name, example in EXAMPLES.items():
        with subtests.test(name):
            example.check(run, f"{name}.test.js")
    [failure] = run.results["a-wrong.test.js"].failures
    assert (failure.title, failure.line) == ("d > a", 2)
    assert run.results["only.test.js"].failures[0].line == 2
    assert [file for file, result in run.results.items() if result.flaky] == ["flaky.test.js"]
    assert run.exit.code == 1
    assert "Test Suites:" in run.log


def test_runs_exactly_the_named_files_in_order(tmp_path, tools):
    wanted = [f"{name}.test.js" for name in (*AWKWARD_NAMES, "a")]
    others = dict.fromkeys(("aa.test.js", "a.test.jsx", "star.test.js"), "throw 1")
    files = dict.fromkeys(wanted, GOOD) | others | config(maxWorkers=1, transform={})
    run = project(tmp_path, JEST, files, tools).execute(*wanted)
    assert list(run.statuses.items()) == [(file, "pass") for file in wanted]
    assert run.exit.clean


@pytest.mark.parametrize(
    "source",
    [GOOD + 'test("b", () => process.exit(0))', "process.exit(0);" + GOOD, GOOD + "Promise.reject(Error())"],
    ids=["exit-during", "exit-before", "rejection"],
)
def test_a_file_that_ends_jest_leaves_no_pass(tmp_path, tools, source):
    files = {"a.test.js": GOOD, "b.test.js": source, "c.test.js": GOOD}
    run = project(tmp_path, JEST, files | config(maxWorkers=1, transform={}), tools).execute(*files)
    assert run.statuses["b.test.js"] != "pass"


def test_thresholds_bind_only_a_whole_run(tmp_path, tools):
    settings = config(collectCoverageFrom=["lib.js"], coverageThreshold={"global": {"lines": 100}})
    files = {"a.test.js": GOOD, "lib.js": "exports.f = () => 1;"} | settings
    job = project(tmp_path, runner_gate("jest", args=("--coverage",)), files, tools)
    assert job.execute("a.test.js").exit.clean
    assert job.execute().statuses == {"a.test.js": "incomplete"}


def test_the_projects_own_reporter_and_teardown_can_fail_the_run(tmp_path):
    files = {
        "a.test.js": GOOD,
        "strict.js": "module.exports = class { getLastError() { return Error('strict'); } }",
        "down.js": "module.exports = () => { throw Error('down'); }",
    }
    for settings in (config(reporters=["./strict.js"]), config(globalTeardown="./down.js")):
        run = project(tmp_path, JEST, files | settings, "jest30").execute("a.test.js")
        assert (run.statuses, run.exit.code) == ({"a.test.js": "incomplete"}, 1)


@pytest.mark.parametrize("tools", ["jest27", "jest30"])
def test_projects_are_described_and_run_apart(tmp_path, tools):
    files = {
        "jest.config.js": 'module.exports = { projects: require("./projects"), globalSetup: "./global.js" };',
        "projects.js": """module.exports = [
            { displayName: "plain", setupFilesAfterEnv: ["./up.js"], modulePaths: ["<rootDir>/lib"],
              moduleDirectories: ["node_modules", "shared"], testEnvironment: "./environment.js",
              moduleNameMapper: { "^@/(?<rest>.*)$": "<rootDir>/src/$1" } },
            { displayName: "custom", resolver: "./resolver.js" },
        ];""",
        "babel.config.js": 'module.exports = { plugins: ["./plugin.js"] };',
        "plugin.js": "module.exports = () => ({ visitor: {} });",
        "environment.js": 'const own = require("jest-environment-node"); module.exports = own.default ?? own;',
        "resolver.js": "module.exports = (path, options) => options.defaultResolver(path, options);",
        "global.js": "module.exports = () => {};",
        "up.js": "globalThis.ready = true;",
        "src/shared/x.js": "",
        "a.test.js": 'test("a", () => { ready; require("@/shared/x"); })',
    }
    job = project(tmp_path, JEST, files, tools)
    suite = job.listing()
    plain, custom = suite.projects
    assert (plain.name, plain.tests, custom.name, custom.tests) == (
        "plain",
        ("a.test.js",),
        "custom",
        plain.tests,
    )
    assert set(plain.setup) == {"up.js", "environment.js", "global.js", "plugin.js"}
    assert set(suite.configs) >= {"jest.config.js", "projects.js", "babel.config.js"}
    assert plain.resolution.aliases == (Alias("^@/(?P<rest>.*)$", (r"/src/\g<1>",)),)
    assert (plain.resolution.search, plain.resolution.mock_roots) == (("src/shared", "lib"), ("",))
    assert plain.resolution.reads_exports == (tools != "jest27")
    assert ("Babel plugin plugin.js" in plain.opaque, "resolver" in custom.opaque) == (True, True)
    assert plain.has_unknown_compiler
    assert job.execute(File("a.test.js", "plain")).exit.clean
    assert not (job.cache / "jest").exists(), "output of a local Babel plugin must not outlast the run"


def test_what_an_installed_preset_inlines_does_not_outlast_the_run(tmp_path):
    files = {
        ".babelrc": '{"presets": ["inlining"]}',
        "node_modules/babel-preset-inlining/index.js": """
            const fill = ({ node }) => void (node.value = node.value.replace("?", require("fs").readFileSync("data")));
            module.exports = () => ({ plugins: [{ visitor: { StringLiteral: (path) => {
                fill(path); delete path.node.extra;
            } } }] });""",
        "data": "good",
        "a.test.js": 'test("a", () => expect("?").toBe("good"));',
    }
    job = project(tmp_path, runner_gate("jest"), files | config(cacheDirectory="<rootDir>/../gone"), "jest30")
    assert job.execute("a.test.js").statuses == {"a.test.js": "pass"}
    shutil.rmtree(job.root.parent / "gone")
    (job.root / "data").write_text("bad")
    assert job.execute("a.test.js").statuses == {"a.test.js": "fail"}


def test_a_filter_that_leaves_nothing_counts_as_skipping(tmp_path):
    job = project(tmp_path, runner_gate("jest", args=("-t", "other")), {"a.test.js": GOOD} | config(), "jest30")
    Example("", "pass", "", (0, 1)).check(job.execute("a.test.js"), "a.test.js")
    assert any((job.cache / "jest").iterdir())


def test_stops_when_asked_and_runs_files_side_by_side(tmp_path):
    files = {"a.test.js": 'test("a", () => new Promise(() => {}), 1e6)', "b.test.js": "throw 1"}
    run = project(tmp_path, JEST, files | config(), "jest30").execute(*files, stop_at_failure=True)
    assert (run.statuses, run.exit.stopped) == ({"b.test.js": "fail"}, True)
