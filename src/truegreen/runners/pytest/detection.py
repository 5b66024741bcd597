"""Finds the projects that have tests for pytest, and the gate that runs them as they do."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable

from truegreen.config.gates import GateTable
from truegreen.model.paths import child
from truegreen.project.detection.layout import (
    Layout,
    gate_dir,
    is_within,
    leaving_out,
    names_child,
    owner,
)
from truegreen.project.detection.python_variables import fixed_values, python_variables
from truegreen.project.detection.sources.tox import tox_tasks
from truegreen.project.manifests import PYPROJECT
from truegreen.runners.pytest import PYTEST
from truegreen.runners.pytest.calls import Call, args_of, command_of, pytest_calls

STARTS_PYTEST = r"py\.?test"

_PROJECT_MARKERS = (
    PYPROJECT,
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "pytest.toml",
    "manage.py",
)
_OWN_CONFIGS = r"\.?pytest\.(ini|toml)"
_CONFIGS = rf"pyproject\.toml|setup\.cfg|tox\.ini|{_OWN_CONFIGS}"
_SECTION = re.compile(r"^\[(tool[.:])?pytest\b", re.M)
_NAMES_OTHER_TESTS = re.compile(r"python_files|--doctest")
_THRESHOLD = re.compile(r"^[^#;\n]*\bfail[_-]under\b", re.M)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


def tested_projects(layout: Layout) -> list[str]:
    """The folder of each project with tests, unless the config of one further up takes it in."""
    folders = set(layout.folders_with(*_PROJECT_MARKERS))
    tested = {owner(path, folders) for path in layout.paths if _TEST_FILE.search(path)}
    configs = {}
    for folder in folders:
        if config := _config_in(layout, folder):
            configs[folder] = config
            if _NAMES_OTHER_TESTS.search(config):
                tested.add(folder)
    return sorted({_runs_under(configs, folder) for folder in tested})


def test_files(layout: Layout, folder: str, projects: list[str]) -> list[str]:
    """The files of one of the projects that are named like tests."""
    named = filter(_TEST_FILE.search, layout.paths)
    return [path for path in named if owner(path, projects) == folder]


def mentions_pytest(layout: Layout, folder: str) -> bool:
    """Whether a project's configs, requirements or scripts name pytest at all."""
    if pytest_calls(layout, folder):
        return True
    files = layout.files_in(folder, rf"{_CONFIGS}|conftest\.py|Pipfile|requirements.*\.txt")
    files = [*files, *layout.files_in(child(folder, "requirements"), r".*\.(txt|in)")]
    return PYTEST.name in " ".join([*files, layout.text(files)])


def pytest_gate(layout: Layout, folder: str, projects: list[str]) -> GateTable:
    """The gate for one of the projects. It keeps the project's threshold on coverage."""
    env = fixed_values(python_variables(layout, folder, STARTS_PYTEST))
    calls = pytest_calls(layout, folder)
    settings = layout.text_of_files(folder, rf"{_CONFIGS}|\.coveragerc")
    for call in calls:
        start = _measured_for_a_report(call, settings)
        if start and not _merges_several_runs(layout, folder):
            command = " && ".join([shlex.join(start), *call.coverage_steps])
            return GateTable(run=command, dir=gate_dir(folder), set_env=env)
    return GateTable(
        runner=PYTEST.name,
        command=command_of(calls),
        args=(*args_of(calls), *_binding_cov_args(calls, settings)),
        dir=gate_dir(folder),
        tests=leaving_out(folder, projects),
        set_env=env,
    )


def _measured_for_a_report(call: Call, settings: str) -> tuple[str, ...] | None:
    """The words that start pytest, if a `coverage report` after it can fail.

    Only a command gate can run that report too.
    """
    reports = [step for step in call.coverage_steps if "combine" not in step]
    if not reports or not _has_threshold(reports, settings):
        return None
    args = call.args or ()
    if call.coverage_run is not None:
        return ("coverage", "run", *call.coverage_run, "-m", "pytest", *args)
    if call.cov_args or "--cov" in settings:
        return (*call.command, *args, *call.cov_args)
    return None


def _merges_several_runs(layout: Layout, folder: str) -> bool:
    """Whether the threshold is for the coverage of several environments, which one cannot reach."""
    commands: dict[str, str] = defaultdict(str)
    for task in tox_tasks(layout, folder):
        commands[task.name] += "\n".join(["", *task.scripts])
    if any("coverage combine" in text and "pytest" not in text for text in commands.values()):
        return True
    workflows = layout.text_of_files(".github/workflows", r".*\.ya?ml")
    return "coverage combine" in workflows and "download-artifact" in workflows


def _binding_cov_args(calls: list[Call], settings: str) -> tuple[str, ...]:
    """The arguments for pytest-cov, if a threshold lets them fail the run."""
    for call in calls:
        if call.cov_args and _has_threshold(call.cov_args, settings):
            return call.cov_args
    return ()


def _has_threshold(words: Iterable[str], settings: str) -> bool:
    return any("fail-under" in word for word in words) or bool(_THRESHOLD.search(settings))


def _config_in(layout: Layout, folder: str) -> str | None:
    """The text from pytest's section on, in the file that has one."""
    for path in layout.files_in(folder, _CONFIGS):
        text = layout.text([path])
        if section := _SECTION.search(text):
            return text[section.start() :]
    if layout.files_in(folder, _OWN_CONFIGS):
        return "[pytest]"
    return None


def _runs_under(configs: dict[str, str], folder: str) -> str:
    """The outermost project whose config takes in the folder's tests, or else the folder."""
    for above, config in sorted(configs.items()):
        if not is_within(folder, above):
            continue
        if "testpaths" in config:
            if names_child(config.partition("testpaths")[2], above, folder):
                return above
        elif folder not in configs:
            return above
    return folder
