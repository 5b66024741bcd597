"""The trace stands in for what no probe sees of a test file, and is a second witness to the rest."""

import shutil

import pytest

from scripts.toolchain import toolchain
from tests.plan.reuse.projects import NODE, causes, node_test

SHELL = 'import { execSync } from "node:child_process";'
FILES = NODE | {
    "truegreen.toml": '[gates.unit]\nrunner = "node"\n',
    "NOTES.md": "1\n",
    "renovate.json": "{}",
    "site/package.json": "{}",
    "site/page.js": "1;",
    "data/shown.txt": "1\n",
    "assets/big.bin": "1\n",
    "lib/pure.js": "export const one = 1;\n",
    "pure.test.js": node_test('import "./lib/pure.js";'),
    "shell.test.js": node_test(SHELL, 'execSync("cat data/shown.txt && test -s assets/big.bin");'),
}
VITEST = {"truegreen.toml": '[gates.unit]\nrunner = "vitest"', "package.json": '{"type": "module"}', "NOTES.md": "1"}
A_TEST = 'import { test } from "vitest"; test("a", () => {});'


def test_a_file_that_nothing_opened_ends_no_pass(warm):
    edits = {"NOTES.md": "Longer\n", "renovate.json": '{"a": 1}', "site/package.json": "[]", "site/page.js": "22;"}
    plan = warm.write(edits).plan()
    assert plan.files("reuse") == {"pure.test.js", "shell.test.js"}


def test_a_test_that_starts_a_program_depends_on_what_was_opened_meanwhile(warm):
    plan = warm.write({"data/shown.txt": "2\n"}).plan()
    assert causes(plan) == {"shell": "opaque"}
    assert "may depend on data/shown.txt, which changed: it runs sh" in warm.truegreen("plan").out
    assert "opened" in warm.truegreen("why", "data/shown.txt").out


def test_it_also_depends_on_sizes_and_on_paths_that_come_or_go(warm):
    assert causes(warm.write({"assets/big.bin": "22\n"}).plan()) == {"shell": "opaque"}
    assert causes(warm.write({"assets/big.bin": "1\n", "site/new.txt": "1"}).plan()) == {"shell": "opaque"}


def test_a_config_counts_where_it_was_opened_or_can_now_be_found(warm):
    assert causes(warm.write({"package.json": "{}"}).plan()) == {"pure": "shared", "shell": "shared"}
    warm.git("checkout", "package.json")
    assert causes(warm.write({"lib/package.json": "{}"}).plan())["pure"] == "shared"
    assert causes(warm.write({"lib/package.json": None, "lib/.unheard-of": "1"}).plan())["pure"] == "unknown"


def test_a_new_module_that_nothing_imports_leaves_a_pure_test_its_pass(warm):
    assert warm.write({"lib/new.js": "1;"}).plan().files("reuse") == {"pure.test.js"}


def test_a_read_that_the_probe_misses_is_caught_by_the_trace(project):
    """The probe takes a program of this name to read nothing."""
    body = 'execFileSync("uname");'
    project.stage(NODE | {"a.test.js": node_test('import { execFileSync } from "node:child_process";', body)})
    project.write({".gitignore": "node_modules", "node_modules/.bin/uname": "#!/bin/sh\ngrep -q 1 NOTES.md"})
    project.stage({"NOTES.md": "1"}).check()
    assert causes(project.write({"NOTES.md": "2"}).check(expect=1)) == {"a": "opened"}


def test_a_program_that_judges_no_size_still_depends_on_what_it_opens(project):
    body = 'execFileSync("workerd"); // idle.txt'
    project.stage(NODE | {"a.test.js": node_test('import { execFileSync } from "node:child_process";', f"{body}\n")})
    project.write({".gitignore": "node_modules", "node_modules/.bin/workerd": "#!/bin/sh\ngrep -q 1 NOTES.md"})
    project.stage({"NOTES.md": "1", "idle.txt": "1"}).check()
    assert causes(project.write({"idle.txt": "longer"}).plan()) == {}
    assert causes(project.write({"NOTES.md": "2"}).check(expect=1)) == {"a": "opaque"}


def test_to_ask_git_for_the_commit_is_not_to_ask_for_a_file(project):
    project.commit(NODE | {"NOTES.md": "1"})
    project.stage({"stamp.test.js": node_test(SHELL, 'execSync("git rev-parse --short HEAD");')}).check()
    assert causes(project.write({"NOTES.md": "2"}).plan()) == {}
    project.stage({"blob.test.js": node_test(SHELL, 'execSync("git rev-parse HEAD:NOTES.md");')}).check()
    assert causes(project.write({"NOTES.md": "3"}).plan()) == {"blob": "opaque"}


def test_programs_that_meet_in_the_tree_keep_running_together(project):
    project.configure('[gates.unit]\nrunner = "node"\nargs = ["--test-concurrency=1"]')
    writes = node_test(SHELL, 'execSync("cp input.txt left.txt; true");')
    reads = node_test(SHELL, 'execSync("! grep -qs bad left.txt");')
    project.stage({"package.json": '{"type": "module"}', "input.txt": "fine", "a.test.js": writes, "b.test.js": reads})
    project.check()
    assert project.write({"input.txt": "bad!"}).plan().files() == {"a.test.js", "b.test.js"}


@pytest.mark.parametrize(
    "gate", ['runner = "node"\nexclusive = true', 'each = ["*.test.js"]\nrun = ["node", "{file}"]\nexclusive = true']
)
def test_a_program_depends_on_what_went_into_a_cache_that_an_earlier_one_left(project, gate):
    cached = node_test(SHELL, 'execSync("test -e $HOME/seen || cp input.txt $HOME/seen; grep -q 1 $HOME/seen");')
    project.configure(f"[gates.unit]\n{gate}")
    project.stage({"package.json": '{"type": "module"}', "input.txt": "1", "a.test.js": cached, "b.test.js": cached})
    project.check()
    assert project.write({"input.txt": "2"}).plan().files() == {"a.test.js", "b.test.js"}


def test_a_config_that_a_compiler_extends_counts_although_a_test_read_it(project):
    reads = 'import { readFileSync } from "node:fs"; readFileSync("config/base.json");'
    files = {"tsconfig.json": '{"extends": "./config/base"}', "config/base.json": "{}"}
    project.use("vitest5").stage(VITEST | files | {"a.test.ts": A_TEST, "b.test.ts": reads + A_TEST}).check()
    plan = project.write({"config/base.json": '{"compilerOptions": {"useDefineForClassFields": false}}'}).plan()
    assert plan.files() == {"a.test.ts", "b.test.ts"}


def test_jest_heeds_the_name_of_every_package_below_its_root(project):
    files = {"package.json": "{}", "a.test.js": 'test("a", () => {});', "far/one/package.json": '{"name": "one"}'}
    project.use("jest30").configure('[gates.unit]\nrunner = "jest"').stage(files).check()
    assert causes(project.write({"far/two/package.json": '{"name": "one"}'}).plan()) == {"a": "shared"}


def test_each_file_depends_on_what_was_opened_while_its_child_ran(project):
    project.configure('[gates.it]\neach = ["checks/*.js"]\nrun = ["sh", "lint.sh", "{file}"]')
    script = 'cat "$1"; case $1 in *one.js) grep -q 1 NOTE[S].md;; esac'
    project.commit({"lint.sh": script, "checks/one.js": "1;", "checks/two.js": "2;", "NOTES.md": "1", "x.bin": "1"})
    project.check()
    assert project.write({"x.bin": "2"}).plan().files("reuse") == {"checks/one.js", "checks/two.js"}
    assert project.write({"NOTES.md": "2"}).check(expect=1).reason("checks/one.js")["kind"] == "opened"


def test_a_server_of_a_pytest_session_ties_its_tests_only_to_what_it_opened(project):
    conftest = """
        import subprocess, pytest

        @pytest.fixture(scope="session", autouse=True)
        def server():
            with subprocess.Popen(["cat", "seed.txt", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
                yield process.stdout.readline()
    """
    tests = {f"test_{name}.py": "def test(server): assert server == b'1\\n'" for name in "ab"}
    project.use("pytest").configure('[gates.unit]\nrunner = "pytest"')
    project.stage({"conftest.py": conftest, "seed.txt": "1\n", "README.md": "1", **tests}).check()
    assert project.write({"README.md": "Longer"}).plan().files("reuse") == set(tests)
    assert project.write({"seed.txt": "2\n"}).plan().files() == set(tests)


def test_an_addon_of_the_config_counts_only_once_it_is_called(project):
    [addon] = toolchain().node_modules("vitest5").glob("lightningcss-*/*.node")
    config = """
        import { createRequire } from "node:module";
        const addon = createRequire(import.meta.url)("./addon.node");
        if (CALLS) addon.bundle({ filename: "a.css" });
        export default {};
    """
    project.use("vitest5").write(VITEST | {"a.test.js": A_TEST, "a.css": "a {}"})
    shutil.copy(addon, project.root / "addon.node")
    project.stage({"vitest.config.js": config.replace("CALLS", "false")}).check()
    assert causes(project.write({"NOTES.md": "Longer", "a.css": "b {}"}).plan()) == {}
    project.stage({"vitest.config.js": config.replace("CALLS", "true")}).check()
    assert causes(project.write({"a.css": "c {}"}).plan()) == {"a": "opaque"}


def test_what_tailwind_scans_counts_only_for_the_tests_that_load_a_style_sheet(project):
    styled = """
        import { expect, test } from "vitest";
        import css from "./all.css?inline";
        test("styled", () => expect(css).not.toContain(".under" + "line"));
    """
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "vitest"\nexclusive = true',
        "vitest.config.js": "export default { test: { css: true } };",
        "postcss.config.mjs": 'export default { plugins: { "@tailwindcss/postcss": {} } };',
        "all.css": '@import "tailwindcss";',
        # vitest starts the smallest file last.
        "first.test.js": styled,
        "second.test.js": styled,
        "plain.test.js": A_TEST,
    }
    project.use("vue").stage(VITEST | files).check()
    check = project.write({"NOTES.md": "underline"}).check("--keep-going", expect=1)
    assert check.files() == {"first.test.js", "second.test.js"}
    project.stage({"all.css": '@import "tailwindcss/theme";'}).check()
    assert project.write({"docs/new.md": "underline"}).plan().files() == set()
