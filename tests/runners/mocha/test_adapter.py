import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import Example, project

VERSIONS = ["mocha10", "mocha12"]
EMPTY = 'describe("s", () => it("t", () => {}));'


def mocha(tmp_path, files, version="mocha12", **settings):
    return project(tmp_path, runner_gate("mocha", **settings), {"package.json": "{}", **files}, version)


def case(body, head=""):
    return f'{head}\ndescribe("s", () => it("t", async () => {{ {body} }}));\n'


EXAMPLES = {
    "passes": Example(
        'it("a", () => {}); describe("b", () => { it("c", () => {}); it("d"); });', "pass", counts=(2, 1)
    ),
    "fails": Example(case('throw new Error("wrong sum")'), "fail", "wrong sum"),
    "hook": Example(
        'describe("s", () => { after(() => { throw Error("in hook") }); it("t", () => {}) })', "fail", "in hook"
    ),
    "uncaught": Example('it("t", (_done) => { setTimeout(() => { throw Error("stray") }) })', "fail", "stray"),
    "leaks": Example(case("globalThis.leaked = 1"), "fail", "global leak"),
    "retried": Example('let n = 0; it("t", function () { this.retries(1); if (!n++) throw Error("once") })', "pass"),
    "filtered": Example('it("unwanted", () => { throw Error("ran") })', "pass", counts=(0, 1)),
    "helper": Example("module.exports = 1;", "pass", counts=(0, 0)),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_each_file_gets_its_own_verdict(tmp_path, version):
    files = {f"test/{name}.js": example.source for name, example in EXAMPLES.items()}
    files[".mocharc.yml"] = "bail: true\ncheck-leaks: true\ngrep: unwanted\ninvert: true\n"
    run = mocha(tmp_path, files, version).execute(*(f"test/{name}.js" for name in EXAMPLES))
    for name, example in EXAMPLES.items():
        example.check(run, f"test/{name}.js")
    assert run.results["test/retried.js"].flaky


@pytest.mark.parametrize(
    "other",
    [
        'it.only("t", () => {});',
        "syntax error",
        'before(() => { throw Error("root") });',
        'after(() => { throw Error("root") });',
        "before(() => process.exit(0));",
        'process.on("exit", () => process.exit(3));',
    ],
)
def test_a_fault_in_a_file_that_is_only_loaded_lets_no_file_pass(tmp_path, other):
    run = mocha(tmp_path, {"test/a.js": EMPTY, "test/b.js": other}).execute("test/a.js")
    assert run.statuses.get("test/a.js") != "pass"


@pytest.mark.parametrize("version", VERSIONS)
def test_the_listing_has_mochas_order_and_its_set_up(tmp_path, version):
    config = """module.exports = {
        spec: require("./specs.js"), require: "./env", file: "z.js", "node-option": ["no-warnings"],
    }"""
    files = {".mocharc.cjs": config, "specs.js": 'module.exports = ["b.js", "a.js"]', "env.js": ""}
    job = mocha(tmp_path, files | dict.fromkeys(["a.js", "b.js", "z.js"], EMPTY), version)
    suite = job.listing()
    assert suite.projects[0].tests == ("z.js", "b.js", "a.js")
    assert set(suite.projects[0].setup) == {"env.js", "z.js"}
    assert job.execute("a.js").statuses == {"a.js": "pass"}


LIBRARY = """
let count = 0;
const hidden = new Map();
class Box { #held = 0; fill() { this.#held = 1; } }
function counter() { let n = 0; return () => ++n; }
module.exports = {
  options: { deep: { level: 1 } }, box: new Box(), next: counter(),
  bump() { [count] = [count + 1]; }, put() { hidden.set(1, 2); }, pure() { return count; },
};
const seen = new WeakSet();
module.exports.see = (value) => seen.add(value);
module.exports.tally = require("./tally.js").makeTally();
"""
TALLY = """
exports.makeTally = function () {
  var total = 0;
  return { fresh: exports.makeTally, add() { var step = 1; total = total + step; } };
};
"""
USES = 'const lib = require("../lib.js");'
LEAVINGS = {
    "nothing": (case("lib.pure()", USES), None),
    "restored": (case("process.env.A = 1; lib.options.x = 1; delete process.env.A; delete lib.options.x", USES), None),
    "own-variables": (case("calls.push(1)", "const calls = [];"), None),
    "property": (case("lib.options.deep.level = 2", USES), "later"),
    "module-variable": (case("lib.bump()", USES), "later"),
    "closure": (case("lib.next()", USES), "later"),
    "map": (case("lib.put()", USES), "later"),
    "private-field": (case("lib.box.fill()", USES), "later"),
    "new-closure": (case("lib.tally.fresh()", USES), None),
    "old-closure": (case("lib.tally.add()", USES), "later"),
    "weak-set-of-own": (case("lib.see({})", USES), None),
    "weak-set-of-shared": (case("lib.see(lib.options)", USES), "later"),
    "stack-format": (case('Error.prepareStackTrace = () => ""'), "later"),
    "variable": (case('process.env.LEFT = "1"'), "later"),
    "prototype": (case("Array.prototype.last = () => 1"), "later"),
    "builtin": (case('require("os").hostname = () => "fake"'), "later"),
    "timer": (case("setTimeout(() => {}, 60000)"), "later"),
    "before-every-suite": ('it("t", () => { globalThis.early = 1; });', "all"),
    "late-require": (case('require("../late.js")'), "all"),
    "at-load": (case("", USES + "lib.options.loaded = true;"), "import"),
    "mocked-module": (case("", 'require.cache[require.resolve("../mocked.js")] = { exports: {} };'), "import"),
    "root-hook": (case("", "beforeEach(() => {});"), "import"),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_what_a_file_leaves_behind_is_found(tmp_path, version):
    files = {f"test/{name}.js": source for name, (source, _) in LEAVINGS.items()}
    files |= {"lib.js": LIBRARY, "mocked.js": "", "late.js": "exports.a = 1;", "test/0.js": case("", USES)}
    files["tally.js"] = TALLY
    run = mocha(tmp_path, files, version, args=("--exit",)).execute()
    left = {name: run.usage(f"test/{name}.js").leaves for name in LEAVINGS}
    assert left == {name: leaves for name, (_, leaves) in LEAVINGS.items()}, run.log
    assert run.usage("test/0.js").leaves == "import"


def test_es_modules_are_watched_through_the_files_that_import_them(tmp_path):
    head = 'import { bump, read } from "../lib.mjs";'
    files = {"lib.mjs": "let n = 0; export function bump() { n++; } export function read() { return n; }"}
    bodies = {"a": "read()", "b": "read()", "c": "bump()", "d": "read()"}
    run = mocha(tmp_path, files | {f"test/{name}.mjs": case(body, head) for name, body in bodies.items()}).execute()
    usages = [run.usage(f"test/{name}.mjs") for name in bodies]
    assert [usage.leaves for usage in usages] == ["import", None, "later", None], run.log
    assert [usage.modules["lib.mjs"] for usage in usages] == [(1,), (1,), (0,), (0, 1)]


@pytest.mark.parametrize(("ending", "innocent"), [("cjs", None), ("mjs", "import")])
def test_a_change_to_what_the_set_up_loaded_is_found(tmp_path, ending, innocent):
    export, head = {
        "cjs": ("module.exports =", 'const options = require("../options.cjs");'),
        "mjs": ("export default", 'import options from "../options.mjs";'),
    }[ending]
    files = {f"options.{ending}": f"{export} {{}};", f"test/a.{ending}": case("", head)}
    files |= {f"test/b.{ending}": case("", f"{head} options.x = 1;")}
    run = mocha(tmp_path, files, args=("--require", f"./options.{ending}")).execute()
    assert [run.usage(f"test/{name}.{ending}").leaves for name in "ab"] == [innocent, "import"], run.log


@pytest.mark.parametrize("option", ["--parallel", "--delay"])
def test_files_that_cannot_be_told_apart_reach_each_other(tmp_path, option):
    files = {"test/a.js": EMPTY + "if (global.run) setTimeout(run);"}
    job = mocha(tmp_path, files, args=(option, "--jobs=2"))
    usage = job.execute("test/a.js").usage("test/a.js")
    assert (usage.leaves, usage.opaque) == ("all", None)
    (job.root / "test/a.js").write_text(files["test/a.js"] + case('throw Error("wrong")'))
    assert job.execute("test/a.js").statuses == {"test/a.js": "fail"}
