"""What a changed path selects by the graph alone, as on a CI machine with no record of past runs."""

import pytest

TEST = 'import test from "node:test";\n{}\ntest("it", () => {{}});\n'
FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "node"\n',
    "package.json": '{"type": "module"}',
    "README.md": "Hello\n",
    "src/a.js": 'import "./deep.js";\n',
    "src/deep.js": "export const deep = 1;\n",
    "src/b.js": "export const b = 1;\n",
    "src/unused.js": "export const unused = 1;\n",
    "data/golden.txt": "gold\n",
    "data/cases/one.txt": "1\n",
    "mystery.bin": "?\n",
    "a.test.js": TEST.format('import "./src/a.js";'),
    "b.test.js": TEST.format('import "./src/b.js";'),
    "url.test.js": TEST.format(
        'new URL("./data/golden.txt", import.meta.url); new URL("./data/cases/", import.meta.url);'
    ),
    "open.test.js": TEST.format('import fs from "node:fs";'),
}
EVERY = {"a.test.js", "b.test.js", "url.test.js", "open.test.js"}


@pytest.mark.parametrize(
    ("edit", "chosen", "kind"),
    [
        ({}, set(), None),
        ({"src/deep.js": "export const deep = 2;"}, {"a.test.js", "open.test.js"}, "reaches"),
        ({"b.test.js": TEST.format("")}, {"b.test.js", "open.test.js"}, "reaches"),
        ({"src/unused.js": "export {};"}, {"open.test.js"}, "open"),
        ({"README.md": "Changed"}, {"open.test.js"}, "open"),
        ({"pyproject.toml": "[project]"}, {"open.test.js"}, "open"),
        ({"data/golden.txt": "lead"}, {"url.test.js", "open.test.js"}, "open"),
        ({"data/golden.txt": None}, {"url.test.js", "open.test.js"}, "open"),
        ({"data/cases/two.txt": "2"}, {"url.test.js", "open.test.js"}, "open"),
        ({"src/deep.js": None}, {"a.test.js", "open.test.js"}, "reaches"),
        ({"src/b.js": None, "src/moved.js": FILES["src/b.js"]}, {"b.test.js", "open.test.js"}, "reaches"),
        ({"new.test.js": TEST.format("")}, {"new.test.js", "open.test.js"}, "reaches"),
        ({"package.json": '{"type": "module", "name": "x"}'}, EVERY, "shared"),
        ({"package-lock.json": "{}"}, EVERY, "shared"),
        ({"tsconfig.json": "{}"}, EVERY, "shared"),
        ({"truegreen.toml": FILES["truegreen.toml"] + "timeout = 60\n"}, EVERY, "shared"),
        ({"truegreen.toml": FILES["truegreen.toml"] + "# note\n"}, {"open.test.js"}, "open"),
        ({"mystery.bin": "!"}, EVERY, "unknown"),
    ],
)
def test_a_change_selects(repository, edit, chosen, kind):
    plan = repository.write(edit).plan("--base", "HEAD")
    assert plan.files() == chosen
    assert plan.files("skip") == EVERY - chosen
    assert not chosen or plan.reason(min(chosen))["kind"] == kind


def test_a_reason_has_the_chain_from_the_change_to_the_test(repository):
    plan = repository.write({"src/deep.js": "// changed\nexport {};"}).plan("--base", "HEAD")
    assert plan.reason("a.test.js")["chain"] == ["src/deep.js", "src/a.js", "a.test.js"]
    assert "node:fs" in plan.reason("open.test.js")["detail"]
    assert plan.reason("b.test.js")["kind"] == "unreached"
    assert plan.json["changes"] == {"src/deep.js": "M"}
    assert "reached from src/deep.js: a.test.js" in repository.truegreen("plan", "--base", "HEAD").out


def test_head_is_not_trusted_for_being_head(repository):
    plan = repository.plan()
    assert plan.files() == EVERY
    assert plan.json["base"] is None


def test_the_base_may_come_from_the_environment(repository):
    assert repository.plan(TRUEGREEN_BASE="HEAD").files() == set()
    assert repository.truegreen("plan", "--base", "nowhere").code == 2


def test_why_goes_both_ways(repository):
    assert "src/deep.js -> src/a.js -> a.test.js" in repository.truegreen("why", "deep.js", cwd="src").out
    about_test = repository.truegreen("why", "a.test.js").out
    assert "src/deep.js -> src/a.js -> a.test.js" in about_test
    assert "src/b.js" not in about_test
    missing = repository.truegreen("why", "src/dep.js")
    assert missing.code == 2


def with_select(project, select, files=None):
    return project.commit(FILES | (files or {}) | {"truegreen.toml": f"{FILES['truegreen.toml']}[select]\n{select}"})


def test_shared_always_and_docs(project):
    with_select(project, 'shared = ["src/unused.js"]\nalways = ["b.test.js"]\ndocs = ["*.bin"]')
    assert project.plan("--base", "HEAD").files() == {"b.test.js"}
    assert project.write({"mystery.bin": "!"}).plan("--base", "HEAD").files() == {"b.test.js", "open.test.js"}
    assert project.write({"src/unused.js": ""}).plan("--base", "HEAD").files() == EVERY


def test_a_mapped_path_leads_on_like_an_import(project):
    with_select(project, 'map = { "src/a.js" = ["b.test.js"], "*.bin" = ["a.test.js"] }')
    assert project.write({"mystery.bin": "!"}).plan("--base", "HEAD").files() == {"a.test.js", "open.test.js"}
    assert "b.test.js" in project.write({"src/deep.js": ""}).plan("--base", "HEAD").files()


def test_loads_closes_a_computed_import(project):
    loader = {"src/b.js": "export const load = (name) => import(name);\n"}
    project.commit(FILES | loader)
    assert "b.test.js" in project.write({"src/deep.js": ""}).plan("--base", "HEAD").files()
    with_select(project, 'loads = { "src/b.js" = ["src/unused.js"] }', loader)
    assert "b.test.js" not in project.write({"src/deep.js": ""}).plan("--base", "HEAD").files()
    assert project.write({"src/unused.js": ""}).plan("--base", "HEAD").reason("b.test.js")["kind"] == "reaches"


@pytest.mark.parametrize(
    "entry", ['map = { "gone/**" = ["a.test.js"] }', 'map = { "data/**" = ["gone.js"] }', 'loads = { "gone.js" = [] }']
)
def test_a_stale_edge_is_an_error(project, entry):
    result = with_select(project, entry).truegreen("plan")
    assert result.code == 2
    assert "gone" in result.err


def test_trust_takes_the_merge_base_as_green(project):
    with_select(project, 'trust = "main"').git("checkout", "-qb", "topic")
    project.commit({"src/b.js": "export {};"}).git("checkout", "-q", "main")
    project.commit({"src/a.js": ""}).git("checkout", "-q", "topic")
    assert project.plan().files() == {"b.test.js", "open.test.js"}
    project.git("branch", "-m", "main", "trunk")
    plan = project.plan()
    assert (plan.files(), plan.ids) == (EVERY, {"trust-unusable"})


def test_a_skip_on_the_users_word_is_never_stored(project):
    project.commit(FILES | {"src/b.js": "throw new Error('broken at the base');"})
    project.commit({"src/deep.js": ""}).check("--base", "HEAD~")
    project.commit({"README.md": "Changed"}).check(expect=1)


def test_a_base_that_passed_here_is_trusted_even_past_unchecked_commits(project):
    project.commit(FILES).check()
    passed = project.git("rev-parse", "HEAD")
    project.commit({"src/b.js": "throw new Error('past the hook');"})
    result = project.write({"README.md": "Changed"}).check("--keep-going", expect=1)
    assert result.json["base"] == passed
    assert "b.test.js" in result.files()
    assert "a.test.js" not in result.files()


def test_a_local_babel_plugin_reaches_every_test(project):
    config = {
        "truegreen.toml": '[gates.unit]\nrunner = "jest"\n',
        "package.json": "{}",
        ".babelrc": '{"plugins": ["./tools/plugin"]}',
        "tools/plugin.js": 'module.exports = require("./visitor");',
        "tools/visitor.js": "module.exports = () => ({ visitor: {} });",
        "other.js": "",
        "a.test.js": 'test("it", () => {});',
    }
    project.use("jest30").commit(config)
    plan = project.write({"other.js": "1;"}).plan("--base", "HEAD")
    assert "may load code that no import names" in plan.reason("a.test.js")["detail"]
    plan = project.write({"tools/visitor.js": "1;"}).plan("--base", "HEAD")
    assert plan.reason("a.test.js")["chain"] == ["tools/visitor.js", "tools/plugin.js", "a.test.js"]


def test_a_manual_mock_in_any_folder_reaches_every_jest_test(project):
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "jest"\n',
        "package.json": "{}",
        "other/package.json": "{}",
        "other/__mocks__/ansi-styles.js": "",
        "a.test.js": 'test("it", () => {});',
    }
    project.use("jest30").commit(files).write({"other/__mocks__/ansi-styles.js": "module.exports = null;"})
    assert project.plan("--base", "HEAD").files() == {"a.test.js"}


def test_vitest_set_up_files_aliases_and_types(project):
    project.use("vitest4").commit(
        {
            "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
            "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
            "vitest.config.js": """
                import setup from "./tools/paths.js";
                const lib = new URL("./src", import.meta.url).pathname;
                export default { resolve: { alias: { "@lib": lib } }, test: { setupFiles: [setup] } };
            """,
            "tools/paths.js": 'export default "./setup.ts";',
            "setup.ts": 'import "./src/clock";',
            "src/clock.ts": "export {};",
            "src/a.ts": 'import type { T } from "./types"; export const a: T = 1;',
            "src/types.ts": "export type T = number;",
            "a.test.ts": 'import { test } from "vitest"; import "@lib/a"; test("a", () => {});',
            "b.test.ts": 'import { test } from "vitest"; test("b", () => {});',
        }
    )
    both = {"a.test.ts", "b.test.ts"}
    for path, chosen in {
        "src/types.ts": set(),
        "src/a.ts": {"a.test.ts"},
        "src/clock.ts": both,
        "tools/paths.js": both,
    }.items():
        project.git("checkout", "-q", ".")
        project.write({path: (project.root / path).read_text() + "\nexport const more = 1;"})
        assert project.plan("--base", "HEAD").files() == chosen, path


def test_a_test_that_names_the_root_ties_no_others_through_the_runners_config(project):
    spec = 'import {{ test }} from "vitest"; {} test("it", () => {{}});'
    project.use("vitest4").commit(
        {
            "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
            "package.json": '{"type": "module", "devDependencies": {"vitest": "*", "vite": "*"}}',
            "vite.config.js": """
                import { defineConfig } from "vite";
                export default defineConfig({ test: { include: ["tests/*.test.js"] } });
            """,
            "one.js": "",
            "tests/one.test.js": spec.format('import "../one.js";'),
            "tests/two.test.js": spec.format(""),
            "tests/root.test.js": spec.format('import fs from "fs"; fs.readdirSync(process.cwd());'),
        }
    )
    plan = project.write({"one.js": "1;", "public/logo.png": ""}).plan("--base", "HEAD")
    assert plan.files("skip") == {"tests/two.test.js"}


@pytest.mark.parametrize("runner", ["vitest3", "vitest5"])
def test_vitest_loads_an_import_of_types_only_where_the_graph_has_it(project, runner):
    uses_type = 'import { B } from "../b"; import { test } from "vitest"; let b: B; test("it", () => {});'
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "vitest"\n',
        "package.json": '{"type": "module", "devDependencies": {"vitest": "*"}}',
        "b.ts": "export class B {}",
        "drops/a.test.ts": uses_type,
        "keeps/a.test.ts": uses_type,
        "keeps/tsconfig.json": '{"compilerOptions": {"verbatimModuleSyntax": true}}',
    }
    project.use(runner).commit(files).write({"b.ts": 'export class B {}\nthrow new Error("loaded");'})
    assert project.plan("--base", "HEAD").files() == {"keeps/a.test.ts"}
    output = project.run("node_modules/.bin/vitest", "run", NO_COLOR="1").text
    assert "FAIL  keeps/a.test.ts" in output and "1 failed | 1 passed" in output


def test_pytest_follows_conftest_and_packages(project):
    project.use("pytest").commit(
        {
            "truegreen.toml": '[gates.unit]\nrunner = "pytest"\n',
            "pytest.ini": "[pytest]\npythonpath = src\n",
            "src/app/__init__.py": "",
            "src/app/a.py": "A = 1\n",
            "src/app/fixtures.py": "F = 1\n",
            "tests/test_a.py": "from app import a\ndef test_it(): assert a.A\n",
            "tests/deep/conftest.py": "import app.fixtures\n",
            "tests/deep/test_b.py": "def test_it(): assert True\n",
        }
    )
    expected = {
        "src/app/a.py": {"tests/test_a.py"},
        "src/app/fixtures.py": {"tests/deep/test_b.py"},
        "src/app/__init__.py": {"tests/test_a.py", "tests/deep/test_b.py"},
    }
    for path, chosen in expected.items():
        project.git("checkout", "-q", ".")
        plan = project.write({path: "X = 2\n"}).plan("--base", "HEAD")
        kinds = {file: plan.reason(file)["kind"] for file in plan.files()}
        # With no record, any file may leave state for any other.
        others = dict.fromkeys(expected["src/app/__init__.py"], "shares-process")
        assert kinds == others | dict.fromkeys(chosen, "reaches"), path
    project.git("checkout", "-q", ".")
    assert project.write({"README.md": "Hello"}).plan("--base", "HEAD").files() == set()
    for name in ("src/colorsys.py", "src/colorsys/__init__.py"):
        project.git("clean", "-qfd")
        assert project.write({name: ""}).plan("--base", "HEAD").reason("tests/test_a.py")["kind"] == "shadowed"


def test_a_package_that_can_read_files_opens_its_importers(project):
    files = {
        ".gitignore": "node_modules",
        "package.json": '{"type": "module", "dependencies": {"pure": "*", "reader": "*"}}',
        "a.test.js": TEST.format('import "pure";'),
        "b.test.js": TEST.format('import "reader";'),
    }
    for name, code in {"pure": "", "reader": 'require("fs");'}.items():
        files |= {f"node_modules/{name}/package.json": '{"version": "1.0.0"}', f"node_modules/{name}/index.js": code}
    project.commit(FILES | files).write({"README.md": "Changed"})
    assert project.plan("--base", "HEAD").files() == {"b.test.js", "open.test.js"}
