"""Where a pass goes on holding, and what ends it."""

import shutil
import sqlite3
from pathlib import Path

import pytest

from tests.plan.reuse.projects import BOTH, SMALL, causes, node_test, replace

DEPENDENCY = {
    ".gitignore": "node_modules\n",
    "package.json": '{"type": "module", "dependencies": {"dep": "1.0.0"}}',
    "node_modules/.package-lock.json": "{}",
    "node_modules/dep/package.json": '{"name": "dep", "version": "1.0.0"}',
    "node_modules/dep/index.js": "exports.one = 1;\n",
    "dep.test.js": node_test('import dep from "dep";', "assert.equal(dep.one, 1);"),
}
OPAQUE = node_test('import { execSync } from "node:child_process";', 'execSync("cat math.js | wc");')
DATABASE = node_test('import { DatabaseSync } from "node:sqlite";', 'new DatabaseSync("data.db").close();')


def state(project):
    return Path(project.env["TRUEGREEN_HOME"])


def started_a_runner(result):
    return result.gate()["log"] is not None


def test_a_pass_serves_the_commit_a_revert_a_rebase_and_another_worktree(project):
    project.commit(SMALL).check()
    assert replace(project, "math.js", "a + b", "b + a").check().files() == {"add.test.js"}
    assert not started_a_runner(project.stage().check("--staged"))
    project.git("checkout", "-qb", "topic")
    project.commit().git("checkout", "-q", "main")
    assert project.plan().files("reuse") == BOTH
    assert replace(project, "math.js", "a - b", "-b + a").commit().check().files() == {"sub.test.js"}
    other = project.beside("other")
    project.git("worktree", "add", "-q", str(other.root), "topic")
    other.write({"math.js": (project.root / "math.js").read_text().replace("a + b", "b + a")})
    assert list(causes(other.check()).values()) == ["witness"]  # Nothing has loaded that very file yet.
    assert not started_a_runner(other.write({"README.md": "Hello"}).check())


def test_a_syntax_error_in_a_function_that_never_ran_fails_every_time(project):
    project.commit(SMALL).check()
    replace(project, "math.js", "return 0", "let a; let a")
    assert list(causes(project.check(expect=1)).values()) == ["witness"]
    project.check(expect=1)


def test_what_a_witness_would_have_found_is_no_missed_failure(project):
    project.commit(SMALL).check()
    replace(project, "math.js", "return 0", "let a; let a")
    assert "reuse-missed-failure" not in project.check("--all", expect=1).ids


def test_a_new_import_that_cannot_be_linked_fails(project):
    project.commit(SMALL | {"names.js": "export const a = 1;"})
    replace(project, "math.js", "export", 'import { a } from "./names.js"; export').check()
    replace(project, "math.js", "{ a }", "{ a, b }").check(expect=1)


def test_with_no_trace_an_opaque_test_is_reused_on_the_same_tree_only(project):
    project.commit(SMALL | {"shell.test.js": OPAQUE, "database.test.js": DATABASE}).check(TRUEGREEN_TRACE="off")
    assert project.plan().files() == set()
    assert causes(project.write({"README.md": "Hello"}).plan()) == {"shell": "opaque", "database": "opaque"}


def test_a_record_runs_a_test_that_the_graph_would_skip(project):
    hidden = 'process[["getBuiltin", "Module"].join("")](["f", "s"].join("")).readFileSync(["READ", "ME.md"].join(""));'
    project.commit(SMALL | {"README.md": "Hello", "hidden.test.js": node_test("", hidden)}).check()
    project.write({"README.md": "Bye"})
    assert project.plan("--base", "HEAD", TRUEGREEN_HOME=str(project.base / "fresh")).files() == set()
    assert causes(project.plan("--base", "HEAD")) == {"hidden": "read"}


def test_an_edit_by_hand_to_an_installed_file_reruns_but_a_copy_of_it_does_not(project):
    project.commit(SMALL | DEPENDENCY).check()
    other = project.beside("other")
    project.git("worktree", "add", "-q", "--detach", str(other.root))
    shutil.copytree(project.root / "node_modules", other.root / "node_modules")
    assert other.plan().files() == set()
    replace(project, "node_modules/dep/index.js", "1", "2")
    assert causes(project.plan("--base", "HEAD")) == {"dep": "lent"}
    assert project.check(expect=1).files() == {"dep.test.js"}


def test_other_outputs_of_an_upstream_gate_rerun(project):
    config = """
        [gates.build]
        run = "mkdir dist && cp source.txt dist/built.txt"
        outputs = ["dist/**"]
        [gates.unit]
        runner = "node"
        needs = ["build"]
    """
    reader = node_test('import fs from "node:fs";', 'assert.equal(fs.readFileSync("dist/built.txt", "utf8"), "a");')
    project.commit(SMALL | {"source.txt": "a", "built.test.js": reader}).configure(config).check()
    assert replace(project, "math.js", "a + b", "b + a").check().files(gate="unit") == {"add.test.js"}
    project.write({"source.txt": "b"}).check(expect=1)


def test_a_pass_that_left_the_tree_by_a_symlink_is_not_kept(project):
    project.env["TRUEGREEN_ENGINE"] = "none"
    (project.base / "outside.txt").write_text("a")
    (project.root / "link.txt").symlink_to(project.base / "outside.txt")
    reader = node_test('import fs from "node:fs";', 'assert.equal(fs.readFileSync("link.txt", "utf8"), "a");')
    project.commit(SMALL | {"link.test.js": reader}).check()
    (project.base / "outside.txt").write_text("b")
    assert project.check(expect=1).files() == {"link.test.js"}


def test_a_missed_failure_is_announced_and_its_test_runs_until_it_is_trusted_again(project):
    project.env["TRUEGREEN_ENGINE"] = "none"
    flag = project.base / "flag"
    unseen = node_test('import fs from "node:fs";', f'assert(!fs.existsSync("{flag}"));')
    project.commit(SMALL | {"unseen.test.js": unseen}).check()
    flag.touch()
    assert "reuse-missed-failure" in project.write({"README.md": "Hello"}).check("--all", expect=1).ids
    assert "MISSED FAILURE" in project.truegreen("show").out
    flag.unlink()
    project.truegreen("gc", "--all")
    project.check()
    assert causes(project.check()) == {"unseen": "distrusted"}
    assert "unseen.test.js" in project.truegreen("gc", "--trust-again").out
    assert project.plan().files() == set()


@pytest.mark.parametrize(
    "damage", ["value = randomblob(99)", "value = 7, stored = 'x'", "{key} = rowid", "objects", "file"]
)
def test_damage_costs_a_rerun(project, damage):
    project.commit().write(SMALL).check()
    [ledger] = state(project).glob("state/ledger-*.sqlite")
    if damage == "objects":
        shutil.rmtree(state(project) / "cache/stores")
    elif damage == "file":
        ledger.write_bytes(ledger.read_bytes()[:5000] + b"\xff" * 50000)
    else:
        with sqlite3.connect(ledger) as connection:
            for (table,) in connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                [key] = connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk = 1", [table]).fetchone()
                connection.execute(f"UPDATE {table} SET {damage.format(key=key)}")
    assert replace(project, "math.js", "a + b", "b + a").check().files() == BOTH


def test_checks_at_once_agree_and_leave_their_passes(project):
    project.commit(SMALL)
    checks = [project.start("check") for _ in range(3)]
    assert [check.communicate() and check.returncode for check in checks] == [0, 0, 0]
    assert replace(project, "math.js", "a + b", "b + a").plan().files() == {"add.test.js"}


def test_no_parser_is_imported_unless_code_has_changed(project):
    def imports():
        return project.truegreen("check", PYTHONPROFILEIMPORTTIME="1").err

    project.commit(SMALL).check()
    same = imports()
    assert "truegreen.plan.search" in same and "reuse.validator" not in same and "tree_sitter" not in same
    project.write({"README.md": "Hello"})
    document = imports()
    assert "reuse.validator" in document and "tree_sitter" not in document
