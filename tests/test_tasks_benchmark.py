"""The benchmark that replays a monorepo's commits beside its task runner."""

import os
import sys

from tests.support.manual import ROOT


def test_it_names_why_gates_ran_and_a_commit_that_only_the_peer_fails(project):
    project.commit({"a": "good", "b": "good"}).commit({"a": "good too"}).commit({"b": "evil"})
    config = project.base / "config.toml"
    config.write_text('gates.a.run = "grep good a"')
    tools = os.environ.get("TRUEGREEN_DEV") or os.path.expanduser("~/.cache/truegreen-dev")
    options = ("--config", config, "--peer", "grep good a && grep good b")

    argv = (sys.executable, "-m", "benchmarks.history.tasks", project.root, *options)
    result = project.run(*argv, cwd=ROOT, TRUEGREEN_DEV=tools)

    assert result.code == 1, result.text
    assert " s  input a it was opened" in result.out
    assert "All commits (2)" in result.out
    assert "Those that both sides pass (1)" in result.out
    assert f"Passed although the peer fails: {project.git('rev-parse', 'HEAD')[:8]}" in result.out
