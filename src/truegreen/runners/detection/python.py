"""Finds the test gates of Python projects."""

import re
from collections.abc import Iterator

from truegreen.config.schema import Gate
from truegreen.runners.detection.layout import Layout, is_within, leaving_out, names_child, owner
from truegreen.runners.detection.variables import script_variables

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "pytest.ini", "pytest.toml", "manage.py")
_CONFIGS = r"pyproject\.toml|setup\.cfg|tox\.ini|\.?pytest\.(ini|toml)"
_SECTION = re.compile(r"^\[(tool[.:])?pytest\b", re.M)
_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")


def python_gates(layout: Layout) -> Iterator[Gate]:
    """A gate for each project with tests, unless the pytest config of one further up takes it in."""
    folders = set(layout.folders_with(*_MARKERS))
    tested = {owner(path, folders) for path in layout.paths if _TEST_FILE.search(path)}
    configs = {folder: config for folder in folders if (config := _pytest_config(layout, folder))}
    tested |= {folder for folder, config in configs.items() if re.search("python_files|--doctest", config)}
    projects = sorted({_runs_under(configs, folder) for folder in tested})
    for folder in projects:
        if layout.files_in(folder, r"manage\.py") and not _mentions_pytest(layout, folder):
            yield Gate(run="python3 manage.py test", dir=folder or ".")
        else:
            found = script_variables(layout, folder, "pytest")
            env = {name: variable.value for name, variable in found.items() if variable.value is not None}
            yield Gate(runner="pytest", dir=folder or ".", tests=leaving_out(folder, projects), set_env=env)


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
        if is_within(folder, above) and (names_child(paths, above, folder) if limited else folder not in configs):
            return above
    return folder


def _mentions_pytest(layout: Layout, folder: str) -> bool:
    files = layout.files_in(folder, rf"{_CONFIGS}|conftest\.py|Pipfile|requirements.*\.txt")
    return "pytest" in " ".join([*files, layout.text(files)])
