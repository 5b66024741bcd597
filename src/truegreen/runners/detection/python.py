"""Finds the test gates of Python projects."""

import re
import shlex
from collections.abc import Iterable, Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import Layout, is_within, leaving_out, names_child, owner
from truegreen.runners.detection.pytest_calls import Call, args_of, command_of, pytest_calls
from truegreen.runners.detection.variables import script_variables
from truegreen.runners.pytest import PYTEST

_MARKERS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "pytest.toml",
    "manage.py",
)
_CONFIGS = r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)"
_SECTION = re.compile(r"^\[(tool[.:])?pytest\b", re.M)
_THRESHOLD = re.compile(r"^[^#;\n]*\bfail[_-]under\b", re.M)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


def python_gates(layout: Layout) -> Iterator[GateTable]:
    """A gate for each project with tests, unless the pytest config of one further up takes it in."""
    folders = set(layout.folders_with(*_MARKERS))
    tested = {owner(path, folders) for path in layout.paths if _TEST_FILE.search(path)}
    configs = {folder: config for folder in folders if (config := _pytest_config(layout, folder))}
    tested |= {
        folder for folder, config in configs.items() if re.search("python_files|--doctest", config)
    }
    projects = sorted({_runs_under(configs, folder) for folder in tested})
    for folder in projects:
        if layout.files_in(folder, r"manage\.py") and not _mentions_pytest(layout, folder):
            yield GateTable(run="python3 manage.py test", dir=folder or ".")
        else:
            yield _pytest_gate(layout, folder, projects)


def _pytest_gate(layout: Layout, folder: str, projects: list[str]) -> GateTable:
    found = script_variables(layout, folder, PYTEST)
    env = {name: variable.value for name, variable in found.items() if variable.value is not None}
    calls = pytest_calls(layout, folder)
    settings = layout.text(layout.files_in(folder, rf"{_CONFIGS}|\.coveragerc"))
    for call in calls:
        if start := _measured_for_a_report(call, settings):
            return GateTable(
                run=" && ".join([shlex.join(start), *call.coverage_steps]),
                dir=folder or ".",
                set_env=env,
            )
    binding = (
        call.cov_args for call in calls if call.cov_args and _has_threshold(call.cov_args, settings)
    )
    args = (*args_of(calls), *next(binding, ()))
    tests = leaving_out(folder, projects)
    return GateTable(
        runner="pytest",
        command=command_of(calls),
        args=args,
        dir=folder or ".",
        tests=tests,
        set_env=env,
    )


def _measured_for_a_report(call: Call, settings: str) -> tuple[str, ...] | None:
    """The words that start pytest, if a `coverage report` after it can fail. Only a command gate can run that too."""
    reports = [step for step in call.coverage_steps if "combine" not in step]
    if not reports or not _has_threshold(reports, settings):
        return None
    if call.coverage_run is not None:
        return ("coverage", "run", *call.coverage_run, "-m", "pytest", *(call.args or ()))
    if call.cov_args or "--cov" in settings:
        return (*(command_of([call]) or ()), *(call.args or ()), *call.cov_args)
    return None


def _has_threshold(words: Iterable[str], settings: str) -> bool:
    return any("fail-under" in word for word in words) or bool(_THRESHOLD.search(settings))


def _pytest_config(layout: Layout, folder: str) -> str | None:
    """The text from pytest's section on, in the file that has one."""
    for path in layout.files_in(folder, _CONFIGS):
        text = layout.text([path])
        if section := _SECTION.search(text):
            return text[section.start() :]
    return "[pytest]" if layout.files_in(folder, r"\.?pytest\.(ini|toml)") else None


def _runs_under(configs: dict[str, str], folder: str) -> str:
    for above, config in sorted(configs.items()):
        _, limited, paths = config.partition("testpaths")
        if is_within(folder, above) and (
            names_child(paths, above, folder) if limited else folder not in configs
        ):
            return above
    return folder


def _mentions_pytest(layout: Layout, folder: str) -> bool:
    files = layout.files_in(folder, rf"{_CONFIGS}|conftest\.py|Pipfile|requirements.*\.txt")
    return "pytest" in " ".join([*files, layout.text(files)])
