"""Where gates see the host's own paths, those must not fail a suite that passes bare."""

import os
from pathlib import Path

import pytest

from truegreen.state import plain_paths
from truegreen.state.files import remove

SUITE = {
    "test_paths.py": """
        import pathlib, socket

        def test_a_socket_with_the_longest_name_that_pytest_gives(tmp_path):
            with socket.socket(socket.AF_UNIX) as server:
                server.bind(str(tmp_path / "the-server.sock"))

        def test_no_folder_above_is_hidden():
            assert not [part for part in pathlib.Path.cwd().parts if part.startswith(".")]
    """,
    "a.test.mjs": 'import test from "node:test"; test("works", () => {});',
    "truegreen.toml": """
        gates.python.runner = "pytest"
        gates.node.runner = "node"
        gates.where.run = "echo $PWD $TMPDIR"
    """,
}


@pytest.mark.parametrize("engine", ["landlock", "none"])
def test_suites_pass_with_the_default_folders_and_gc_leaves_nothing(project, engine):
    del project.env["TRUEGREEN_HOME"]
    project.env["TRUEGREEN_ENGINE"] = engine
    passed = project.use("pytest").commit(SUITE).check()
    tree, temp = map(Path, (passed.run_dir / "logs/where.log").read_text().split())
    try:
        assert not temp.exists()
        project.truegreen("gc", "--all")
        assert not tree.exists()
    finally:
        remove(tree.parents[3])


@pytest.fixture
def spare(tmp_path, monkeypatch):
    spare = tmp_path / "shared/home"
    monkeypatch.setattr(plain_paths, "spare_cache_home", lambda: spare)
    return spare


@pytest.mark.parametrize(
    ("home", "is_odd"),
    [("/a/.cache/b", True), ("/a b", True), ("/a/node_modules", True), ("/a (1)", True), ("/a/tmp.x/é-1", False)],
)
def test_only_an_odd_path_moves_the_slots(spare, monkeypatch, home, is_odd):
    monkeypatch.setenv("TRUEGREEN_HOME", home)
    assert plain_paths.plain_cache_home() == (spare if is_odd else Path(home, "cache"))


@pytest.mark.parametrize("fault", ["open", "link", "file"])
def test_a_spare_folder_that_others_could_have_made_is_not_used(spare, tmp_path, monkeypatch, fault):
    monkeypatch.setenv("TRUEGREEN_HOME", "/a/.b")
    if fault == "open":
        spare.parent.mkdir()
        spare.parent.chmod(0o777)
    elif fault == "link":
        spare.parent.symlink_to(tmp_path)
    else:
        spare.parent.touch()
    assert plain_paths.plain_cache_home() == Path("/a/.b/cache")


def test_a_temporary_folder_that_a_kill_left_is_emptied_and_another_users_is_spared(tmp_path, monkeypatch):
    left = plain_paths.new_short_temp(tmp_path)
    (left / "file").touch()
    with monkeypatch.context() as as_another:
        as_another.setattr(os, "getuid", lambda: left.stat().st_uid + 1)
        other = plain_paths.new_short_temp(tmp_path)
    other.rmdir()
    assert (left / "file").exists()
    assert plain_paths.new_short_temp(tmp_path) == left
    left.rmdir()
