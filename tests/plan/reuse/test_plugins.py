"""A vite plugin that truegreen does not know costs only the tests in whose modules it has a hand."""

import pytest

from tests.plan.reuse.projects import causes, replace

PLUGIN = """
    export default { plugins: [{
      name: "marks",
      transform: {
        async handler(code) {
          return code.includes("/* @" + "break */") ? code.replace("return 1", "return -1") : null;
        },
      },
      resolveId(name) { return name === "other-name" ? this.resolve("/lib.js") : null },
      load(id) { return id.endsWith("supplied.js") ? "export const supplied = 1;" : undefined },
    }] };
"""


def spec(body, imports=""):
    head = 'import { expect, test } from "vitest";\nimport { one } from "./lib.js";'
    return f'{head}\n{imports}\ntest("it", () => {{ {body} }});\n'


RUNNER = "vitest4"
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
    "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
    "vitest.config.js": PLUGIN,
    "lib.js": "export function one() { return 1 }\nexport function idle() { return 0 }\n",
    "marked.js": "/* @break */ export function minus() { return 1 }\n",
    "supplied.js": "",
    "plain.test.js": spec("expect(one()).toBe(1)"),
    "loads.test.js": spec(""),
    "rewritten.test.js": spec("expect(minus()).toBe(-1)", 'import { minus } from "./marked.js";'),
    "supplied.test.js": spec("", 'import "./supplied.js";'),
    "resolved.test.js": spec("", 'import "other-name";'),
}
HANDLED = dict.fromkeys(("rewritten", "supplied", "resolved"), "loaded")


def test_only_tests_that_the_plugin_worked_for_take_modules_whole(warm):
    plan = replace(warm, "lib.js", "return 0", "return 2").plan()
    assert causes(plan) == HANDLED | {"lib.js": "witness"}


def test_a_function_that_ran_still_counts(warm):
    plan = replace(warm, "lib.js", "return 1", "return 2").plan()
    assert causes(plan) == HANDLED | {"plain": "function"}


@pytest.mark.parametrize(("runner", "name"), [("vitest3", "marks"), ("vitest5", "vite:react-babel")])
def test_a_comment_that_wakes_the_plugin_is_found(project, runner, name):
    kept = ("truegreen.toml", "package.json", "vitest.config.js", "lib.js", "plain.test.js", "loads.test.js")
    files = {path: FILES[path] for path in kept} | {"vitest.config.js": PLUGIN.replace("marks", name)}
    files["plain.test.js"] = spec("expect(one()).toBe(1); return new Promise((done) => setTimeout(done, 1000))")
    project.use(runner).commit(files).check()
    replace(project, "lib.js", "return 0", "return 0 /* @break */")
    assert causes(project.plan()) == {"lib.js": "witness"}
    assert project.check(expect=1).files() == {"loads.test.js", "plain.test.js"}


def test_a_search_for_tsconfigs_depends_on_no_other_new_file(project):
    search = 'require("node:fs").readdirSync("public");'
    config = 'import { createRequire } from "node:module";\ncreateRequire(import.meta.url)("./%s");\nexport default {};'
    path = "tools/node_modules/tsconfck/src/find-all.js"
    files = {name: FILES[name] for name in ("truegreen.toml", "package.json", "lib.js", "plain.test.js")}
    project.use(RUNNER).write(files | {path: search, "vitest.config.js": config % path, "public/a.png": ""})
    project.git("add", "--force", path)
    project.commit().check()
    assert causes(project.write({"public/b.png": ""}).plan()) == {}
    assert causes(project.write({"public/new/tsconfig.json": "{}"}).plan()) == {"plain": "shared"}
