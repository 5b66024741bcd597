"""Ways to a changed name that no mention of it shows, and imports that do or do not change what is loaded."""

import pytest

from tests.graph.trees import Repository
from tests.plan.reuse.judging import TreeUnderTest
from truegreen.ledger.passes import FilePass
from truegreen.model import suite
from truegreen.model.usage import Usage


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("repository"))


def holds(repository, files, edits, unloaded=()):
    """For a pass of the first file that ran every function."""
    test, usage = next(iter(files)), Usage({path: None for path in files if path not in unloaded})
    found = FilePass(suite.TestFile(test), repository.tree(files).id, 1, 0, 0.0, usage)
    now = TreeUnderTest(repository, files | edits, [test])
    now.loaded = set(usage.modules)
    return now.judge(now.tree.changes_from).holds(found)


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ('import * as m from "./m.js"; m.a', True),
        ('import * as m from "./m.js"; const unused = () => 1, o = { b: 1 }; o.b', True),
        ('import * as m from "./m.js"; m[key]', False),
        ('import * as m from "./m.js"; ({ ...m })', False),
        ('import * as m from "./m.js"; const { a } = m', False),
        ('import m from "./m.js"; m.b', False),
        ('import { a } from "./m.js"; import("./m.js")', False),
        ('import { a } from "./m.js"; require("./m.js")', False),
        ('import { a } from "./m.js"; import(name)', False),
        ('import { a } from "./m.js"; import "node:child_process"', False),
        ('import { a } from "./m.js"; jest.mock("./m.js")', False),
        ('import { a } from "./m.js"; load("./m.js")', False),
        ("somethingElseLoadsIt()", False),
    ],
)
def test_an_export_that_changed(repository, test, expected):
    files = {"t.js": test, "m.js": "export const a = 1, b = 1"}
    assert holds(repository, files, {"m.js": "export const a = 1, b = 2"}) is expected


@pytest.mark.parametrize(
    ("added", "expected"),
    [
        ("quiet.js", True),
        ("node:path", True),
        ("deep.js", True),  # `first.js` has loaded it by then.
        ("loud.js", False),
        ("loads-loud.js", False),
        ("cycle.js", False),
        ("node:domain", False),
        ("package", False),
    ],
)
def test_a_new_import(repository, added, expected):
    others = {"quiet.js": "export const q = 1", "loud.js": "f()", "loads-loud.js": 'import "./loud.js"'}
    others["cycle.js"] = 'import "./cycle.js"'
    files = {
        "t.js": 'import "./m.js"',
        "m.js": 'import "./first.js";',
        "first.js": 'import "./deep.js"',
        "deep.js": "f()",
    }
    specifier = f"./{added}" if added.endswith(".js") else added
    assert holds(repository, files | others, {"m.js": f'{files["m.js"]} import "{specifier}"'}, others) is expected


def test_an_earlier_import_in_a_cycle_may_not_have_loaded_its_own_yet(repository):
    first = 'import "./m.js"; import "./deep.js"'
    files = {"t.js": 'import "./first.js"', "first.js": first, "m.js": 'import "./first.js"; f()', "deep.js": "f()"}
    assert not holds(repository, files, {"m.js": 'import "./first.js"; import "./deep.js"; f()'})


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("import app.m; app.m.A", True),
        ("from app.m import *; A", False),  # pytest looks through a test's names.
        ("import app.m; getattr(app.m, name)", False),
        ("import app.m; getattr(app, name)", False),
        ("import app.m; use('B')", False),
        ("import app.m, sys; sys.modules[name]", False),
        ("import app.m; patch('app.m.' + name)", False),
        ("import app.m, django", False),
        ("import app.m; from subprocess import run", False),
        ("something_else_loads_it()", False),
    ],
)
def test_a_python_constant_that_changed(repository, test, expected):
    files = {"t.py": test, "app/__init__.py": "", "app/m.py": "A = 1\nB = 1"}
    assert holds(repository, files, {"app/m.py": "A = 1\nB = 2"}) is expected


def test_an_export_whose_name_is_empty(repository):
    module = 'const a = 1, b = 2; export { %s as "" }'
    files = {"t.js": 'import * as m from "./m.js"; use(m)', "m.js": module % "a"}
    assert not holds(repository, files, {"m.js": module % "b"})


def test_a_constant_that_flask_takes_from_its_module(repository):
    module = "DEBUG = {}\napp.config.from_object(__name__)"
    assert not holds(repository, {"t.py": "import m", "m.py": module.format(1)}, {"m.py": module.format(2)})


def test_a_name_that_a_class_spells_otherwise(repository):
    module = "_C__B = %s\nclass C:\n    def f(self):\n        return __B\n"
    files = {"t.py": "from m import C\ndef test(): C().f()", "m.py": module % 1}
    assert not holds(repository, files, {"m.py": module % 2})


_HELPERS = "A = 1\nB = 2\nif A:\n    C = 3\n"


@pytest.mark.parametrize(
    ("added", "others", "expected"),
    [
        ("import itertools", {}, True),
        ("from typing import Any", {}, True),  # The test's own `Any` is another variable.
        ("from .helpers import B", {}, True),
        ("if TYPE_CHECKING:\n    import this", {}, True),
        ("if TYPE_CHECKING:\n    import this", {"app/helpers.py": f"{_HELPERS}typing.TYPE_CHECKING = True"}, False),
        ("import this", {}, False),
        ("import itertools as len", {}, False),
        ("import json", {"app/json.py": ""}, False),
        ("from .helpers import C", {}, False),
        ("from .helpers import B", {"app/helpers.py": f"import app.m\n{_HELPERS}"}, False),
        ("from .other import B", {"app/other.py": "B = print()"}, False),
        ("from . import other", {"app/other.py": "print()"}, False),
    ],
)
def test_a_new_import_in_python(repository, added, others, expected):
    module = "from typing import TYPE_CHECKING\nfrom . import V\n{}\nfrom .helpers import A\ndef f(): len(A)"
    files = {
        "t.py": "from typing import Any\nfrom app.m import f\nf(Any)",
        "app/__init__.py": "V = 1",
        "app/m.py": module.format(""),
        "app/helpers.py": _HELPERS,
    }
    unloaded = others.keys() - files.keys()
    assert holds(repository, files | others, {"app/m.py": module.format(added)}, unloaded) is expected


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("from typing import Any, List", "from typing import Any", True),
        ("from .helpers import A, B", "from .helpers import A", True),
        ("import inspect", "", False),  # Others may lean on `importlib.machinery`, which it loads.
        ("from logging import INFO, handlers", "from logging import INFO", False),
        ("from .helpers import A\nimport this", "import this\nfrom .helpers import A", False),
    ],
)
def test_an_import_that_went_or_moved_in_python(repository, old, new, expected):
    files = {"t.py": "import app.m, app.helpers", "app/__init__.py": "", "app/m.py": old, "app/helpers.py": _HELPERS}
    assert holds(repository, files, {"app/m.py": new}) is expected


@pytest.mark.parametrize(
    ("user", "new", "expected"),
    [
        ("def g(a: Till | None): pass", "class Till:\n    a = 2", True),
        ("def g(a: Till | None): pass", "Till = 'a'", False),
        ("class Sub(Till): pass", "class Till:\n    a = 2", False),
    ],
)
def test_a_class_that_another_module_names_as_it_loads(repository, user, new, expected):
    files = {"t.py": "import m, user", "m.py": "class Till:\n    a = 1", "user.py": f"from m import Till\n{user}"}
    found = FilePass(suite.TestFile("t.py"), repository.tree(files).id, 1, 0, 0.0, Usage(dict.fromkeys(files, ())))
    now = TreeUnderTest(repository, files | {"m.py": new}, ["t.py"])
    now.loaded = set(files)
    assert now.judge(now.tree.changes_from).holds(found) is expected
