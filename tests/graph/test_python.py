"""Python resolution. The first file of a case reaches the files marked `+`, and no others."""

import pytest

from tests.graph.trees import SUBMODULE, Link, empty, reached, wanted
from truegreen.model.graph import EdgeKind
from truegreen.model.suite import Project, Resolution

RESOLVED = {
    "src layout": {
        "tests/t.py": "import p.q.m",
        **empty("+src/p/__init__.py +src/p/q/__init__.py +src/p/q/m.py src/p/n.py"),
    },
    "a submodule or a name": {
        "t.py": "from p import m, f",
        "+p/__init__.py": "def f(): ...",
        **empty("+p/m.py p/n.py"),
    },
    "a name from a star": {"t.py": "from p import f", "+p/__init__.py": "from .m import *", "+p/m.py": ""},
    "relative": {
        "p/q/t.py": "from . import a\nfrom ..b import c\nfrom .. import d",
        **empty("+p/__init__.py +p/q/__init__.py +p/q/a.py +p/b.py +p/d/__init__.py p/e.py"),
    },
    "a star and __all__": {
        "t.py": "from p import *",
        "+p/__init__.py": '__all__ = ["a"]',
        **empty("+p/a.py p/b.py"),
    },
    "a namespace in two places": {"t.py": "from n import a, b", **empty("+n/a.py +src/n/b.py n/c.py")},
    "beside the test": {"a/t.py": "import helper", **empty("+a/helper.py b/helper.py")},
    "a project in a folder of its name": {"t.py": "import p", **empty("+p/p/__init__.py p/setup.py")},
    "another project's folder": {"a/t.py": "import p", **empty("+libs/b/python/p/__init__.py")},
    "a shadow of the standard library": {
        "t.py": "import json, types",
        **empty("+json.py p/__init__.py p/types.py"),
    },
    "conftests and packages": {
        "a/b/t.py": "",
        "+conftest.py": 'pytest_plugins = ["plugin"]',
        **empty("+plugin.py +a/conftest.py +a/__init__.py +a/b/__init__.py c/conftest.py"),
    },
    "a computed submodule": {
        "t.py": 'import_module(f"p.{a}")',
        **empty("+p/__init__.py +p/a.py +p/b/c.py q.py"),
    },
    "a linked module": {
        "p/t.py": "from . import a",
        "+p/a.py": Link("../r.py"),
        "+r.py": "import b",
        "+b.py": "",
    },
    "a linked package": {"t.py": "import l.a", "+l": Link("r"), **empty("+r/__init__.py +r/a.py")},
    "dotted strings": {
        "t.py": 'patch("p.a.f"); run("q:main"); f("r", "example.com")',
        **empty("+p/__init__.py +p/a.py p/b.py +q.py r.py"),
    },
    "syrupy": {"t.py": "", **empty("+__snapshots__/t.ambr +__snapshots__/t/a.png __snapshots__/u.ambr")},
    **{
        f"declared in {name}": {
            "t.py": "import yaml, dateutil.tz, pytest\nfrom PIL import Image",
            name: content,
        }
        for name, content in {
            "pyproject.toml": '[project]\ndependencies = ["PyYAML>=6"]\n[dependency-groups]\n'
            'dev = ["pillow[a]"]\n[tool.poetry.group.a.dependencies]\npython-dateutil = "*"',
            "requirements/dev.txt": "pyyaml==6 # a\r\nPillow\r\npython-dateutil ; python_version > '3'",
            "setup.cfg": "[options]\ninstall_requires = pyyaml\n  pillow>1\n  python-dateutil",
            "setup.py": 'setup(install_requires=["pyyaml", "pillow>1", "python-dateutil"])',
            "uv.lock": 'name = "pyyaml"\nname = "pillow"\nname = "python-dateutil"',
        }.items()
    },
}

UNRESOLVED = {
    "undeclared": {"t.py": "import a"},
    "a missing submodule": {"t.py": "import p.a_pb2", "p/__init__.py": ""},
    "a generated member": {"t.py": "from p import a_pb2", "p/__init__.py": "b = 1"},
    "a package's own generated member": {"p/__init__.py": "from . import _version"},
    "a namespace's missing member": {"t.py": "from n import a", "n/b.py": ""},
    "above the root": {"t.py": "from ... import a"},
    "a submodule": {"t.py": "import a", "a": SUBMODULE, "requirements.txt": "a"},
    "a malformed manifest": {"t.py": "import a", "pyproject.toml": 'dependencies = ["a"'},
    "a renamed folder": {
        "t.py": "import mine",
        "pyproject.toml": '[project]\nname = "mine"\n[project.optional-dependencies]\nall = ["mine[a]"]',
        "lib/__init__.py": "",
    },
    "a renamed folder, behind a dependency's prefix": {
        "t.py": "import mine",
        "pyproject.toml": '[project]\nname = "mine"\ndependencies = ["mine-extras"]',
        "lib/__init__.py": "",
    },
}


@pytest.mark.parametrize("case", RESOLVED)
def test_resolved(repository, case):
    files, expected = wanted(RESOLVED[case])
    graph = repository.graph(files)
    assert (reached(graph), graph.openings) == (expected, {})


@pytest.mark.parametrize("case", UNRESOLVED)
def test_unresolved(repository, case):
    assert repository.is_unresolved(UNRESOLVED[case])


def test_every_folder_that_pytest_puts_on_the_path_counts(repository):
    files = {"a/t.py": "import m", **empty("m.py b/t.py b/m.py lib/m.py c/m.py")}
    project = Project("", "", ("a/t.py", "b/t.py"), resolution=Resolution(search=("lib",)))
    assert reached(repository.graph(files, project=project)) == {"m.py", "b/m.py", "lib/m.py"}


def test_type_checking_imports_are_type_only(repository):
    graph = repository.graph({"t.py": "if TYPE_CHECKING:\n  import a, subprocess", "a.py": ""})
    assert [(edge.target, edge.kind) for edge in graph.edges["t.py"]] == [("a.py", EdgeKind.TYPE_ONLY)]
    assert not graph.openings


@pytest.mark.parametrize(
    ("code", "requirements", "why"),
    [
        ("import subprocess", "", "imports subprocess"),
        ("from logging import config", "", "imports logging.config"),
        ("from django.db import models", "Django", "imports django.db"),
        ("", "pytest-django", "runs under pytest-django, which loads every installed app"),
        ('""">>> import a"""', "", "has doctests, whose imports are not read"),
    ],
)
def test_openings(repository, code, requirements, why):
    assert repository.graph({"t.py": code, "requirements.txt": requirements}).openings["t.py"].why == why
