"""What leaves the denominator of a Python source, and what stays."""

from textwrap import dedent

import pytest

from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import NoReport
from truegreen.features.coverage.python.source import PythonSource
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.state.cache import Cache


def counted(file):
    """The lines of the statements, the names of the functions, and the lines of the branches."""
    statements = [item.span.line for item in file.statements]
    return statements, [one.name for one in file.functions], [branch.span.line for branch in file.branches]


GUARDED = "if {}:\n    import a\nelse:\n    import b\n"
METHOD = "class A({}):\n    {}\n    def f(self):\n        {}\n"
WHOLE_IF = ([1, 2, 3, 5], [], [2])
WHOLE_METHOD = ([1, 2, 4, 5], ["f"], [])
SOURCES = [
    ("from typing import TYPE_CHECKING", GUARDED.format("TYPE_CHECKING"), ([1, 2, 5], [], [])),
    ("import typing as t", GUARDED.format("not t.TYPE_CHECKING"), ([1, 2, 3], [], [])),
    ("TYPE_CHECKING = False", GUARDED.format("TYPE_CHECKING"), ([1, 2, 5], [], [])),
    ("import typing", "if typing.TYPE_CHECKING: import a\nb = 1\n", ([1, 2, 3], [], [])),
    ("TYPE_CHECKING = True", GUARDED.format("TYPE_CHECKING"), WHOLE_IF),
    ("from .typing import TYPE_CHECKING", GUARDED.format("TYPE_CHECKING"), WHOLE_IF),
    ("from typing import TYPE_CHECKING; TYPE_CHECKING = x", GUARDED.format("TYPE_CHECKING"), WHOLE_IF),
    ("from typing import TYPE_CHECKING", GUARDED.format("TYPE_CHECKING or x"), WHOLE_IF),
    ("from typing import overload", METHOD.format("", "@overload", "return 1"), ([1, 2, 3, 4], [], [])),
    ("from plum import overload", METHOD.format("", "@overload", "return 1"), ([1, 2, 3, 4, 5], ["f"], [])),
    ("from typing_extensions import Protocol as P", METHOD.format("P[T]", "", "..."), ([1, 2, 4], [], [])),
    ("from typing import Protocol", METHOD.format("Protocol", "", "return 1"), WHOLE_METHOD),
    ("from typing import Protocol", METHOD.format("Protocol", "", "raise KeyError"), WHOLE_METHOD),
    ("from asyncio import Protocol", METHOD.format("Protocol", "", "pass"), WHOLE_METHOD),
    ("import abc", METHOD.format("", "@abc.abstractmethod", "raise NotImplementedError()"), ([1, 2, 3, 4], [], [])),
    ("import abc", METHOD.format("", "@abc.abstractmethod", "return 1"), ([1, 2, 3, 4, 5], ["f"], [])),
]


@pytest.mark.parametrize(("head", "rest", "expected"), SOURCES)
def test_only_code_for_type_checkers_leaves(head, rest, expected):
    assert counted(PythonSource(f"{head}\n{rest}".encode()).coverage("a.py", "")) == expected


EXCUSED = dedent("""\
    def first(x):  # pragma: no cover
        return 1
    def second(x):
        if x:  # pragma: no branch
            x += 1
        if x > 1:
            debug(x)
        return x
""")


def measured(project, files, **options):
    project.commit(files)
    tree = Tree(Git(project.root, project.env), project.git("rev-parse", "HEAD^{tree}"))
    paths = [path for path in files if path.endswith(".py")]
    found = measure(tree, paths, [], cache=Cache(project.base / "cache"), **options)
    return {file.path: (*counted(file), file.excluded_lines) for file in found.files}


def test_exclusions_are_those_of_the_nearest_settings_and_only_if_asked_for(project):
    files = {
        "a.py": EXCUSED,
        "pyproject.toml": "[project]\nname = 'a'",
        "more/b.py": EXCUSED,
        "more/pyproject.toml": "[tool.coverage.report]\nexclude_also = ['debug\\(']",
        "more/inner/c.py": EXCUSED,
        "more/inner/setup.cfg": "[flake8]",
        "none/d.py": EXCUSED,
        "none/.coveragerc": "\ufeff[report]\r\nexclude_lines =\r\npartial_branches =\r\n".encode(),
    }
    whole = ([1, 2, 3, 4, 5, 6, 7, 8], ["first", "second"], [4, 6], 0)
    without_debug = ([3, 4, 5, 6, 8], ["second"], [], 5)
    assert list(measured(project, files).values()) == [whole] * 4
    assert measured(project, files, python_exclusions=True) == {
        "a.py": ([3, 4, 5, 6, 7, 8], ["second"], [6], 3),
        "more/b.py": without_debug,
        "more/inner/c.py": without_debug,
        "none/d.py": whole,
    }


@pytest.mark.parametrize("text", ["[report]\nexclude_also = (", "[report]\nexclude_also = (?s)a", "no section"])
def test_settings_that_cannot_be_read_give_no_report(project, text):
    with pytest.raises(NoReport) as refused:
        measured(project, {"a.py": EXCUSED, ".coveragerc": text}, python_exclusions=True)
    assert [(found.id, found.path) for found in refused.value.diagnostics] == [("exclusions-unreadable", ".coveragerc")]


def test_the_setting_moves_the_verdict_and_its_count_is_shown(project):
    config = '[gates.unit]\nrunner = "pytest"\n[coverage]\nsources = ["app.py"]\nstatements = 100\n'
    test = "import app\napp.debug = id\ndef test_it(): app.second(1)"
    project.use("pytest").configure(config).commit({"app.py": EXCUSED, "test_app.py": test})
    assert project.truegreen("coverage").code == 1
    result = project.configure(f"{config}python_exclusions = true").truegreen("coverage")
    assert (result.code, "The project's own exclusions leave out 3 lines in 1 file." in result.out) == (0, True)
