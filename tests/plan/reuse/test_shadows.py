"""A new file ends a pass only if some import of the test could find it."""

import pytest

from tests.graph.trees import Repository
from tests.plan.reuse.judging import TreeUnderTest
from truegreen.model.changes import Change
from truegreen.model.usage import Usage
from truegreen.plan.reuse.context import EarlierTree
from truegreen.plan.reuse.shadows import NewFile, imported_names

SCRIPTS = {"a.test.js": 'import "./src/cart/utils.js";', "src/cart/utils.js": ""}
BASE_URL = {"tsconfig.json": '{"compilerOptions": {"baseUrl": "src"}}'}
COMPUTED = {"src/cart/utils.js": "import(name);"}
PYTHON = {
    "test_a.py": "import app.cart.utils, app.user",
    "app/__init__.py": "",
    "app/cart/__init__.py": "",
    "app/cart/utils.py": "",
    "app/user/__init__.py": "",
}
LENT = (
    "node_modules/@vitest/utils/index.js",
    "node_modules/ms/index.js",
    "node_modules/lodash.get/index.js",
    ".venv/site-packages/yaml/error.py",
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("shadows"))


@pytest.mark.parametrize(
    ("files", "new", "shadows"),
    [
        (SCRIPTS, "src/user/utils.js", False),
        (SCRIPTS, "src/cart/utils/index.js", True),
        (SCRIPTS, "src/ms.js", False),
        (SCRIPTS | BASE_URL, "src/ms.js", True),
        (SCRIPTS | BASE_URL, "src/lodash.get.js", True),
        (SCRIPTS | BASE_URL, "src/utils.js", False),
        (SCRIPTS | COMPUTED, "src/user/utils.js", True),
        (SCRIPTS | COMPUTED, "src/user/utils.py", False),
        (PYTHON, "app/user/utils.py", False),
        (PYTHON, "scripts/utils.py", False),
        (PYTHON, "app/cart/utils/__init__.py", True),
        (PYTHON, "plugins/app/cart/utils.py", True),
        (PYTHON, "app/user/yaml.py", False),
        (PYTHON, "scripts/yaml.py", True),
        (PYTHON | {"app/user/started.py": ""}, "app/user/yaml.py", True),
        (PYTHON | {"app/__init__.py": 'import sys\nsys.path.append("app/user")'}, "app/user/yaml.py", True),
    ],
)
def test_a_new_file(repository, files, new, shadows):
    test = next(iter(files))
    current = TreeUnderTest(repository, files | {new: ""}, [test])
    earlier = EarlierTree(current, {new: Change(None, current.blobs[new], mode_changed=True)})
    usage = Usage(modules={path: None for path in files if not path.endswith(".json")})
    assert NewFile(earlier, new).may_shadow(test, usage, imported_names(usage, LENT)) == shadows
