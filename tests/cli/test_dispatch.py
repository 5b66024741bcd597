import sys
from importlib import import_module

import pytest

from truegreen.cli.dispatch import COMMON_CALLS
from truegreen.cli.group import parse_and_run


@pytest.mark.parametrize("argv", COMMON_CALLS, ids=" ".join)
def test_a_common_call_is_the_one_that_click_would_make(argv, monkeypatch):
    row, calls = COMMON_CALLS[argv], []
    command = import_module(f"truegreen.cli.commands.{argv[0]}")
    assert getattr(command, row.func.__name__) is row.func
    monkeypatch.setattr(command, row.func.__name__, lambda *arguments: calls.append(arguments) or 3)
    assert parse_and_run(list(argv)) == 3
    assert calls == [row.args] and not row.keywords


def test_the_hook_loads_no_parser_and_no_report_of_a_feature_that_is_not_used(project):
    project.configure('gates.a.run = "true"').stage().check()
    result = project.run(sys.executable, "-v", "-P", "-m", "truegreen", "hook", "run", "pre-commit")
    loaded = {line.split("'")[1] for line in result.err.splitlines() if line.startswith("import '")}
    assert result.code == 0 and "truegreen.report.run" in loaded
    assert loaded.isdisjoint({"click", "wcmatch", "logging", "concurrent.futures"})
    assert not [name for name in loaded if name.startswith("truegreen.features.") and ".report" in name]
