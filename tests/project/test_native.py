"""Tests run with the extension that the tree's native sources make, and never with its fallback in its place."""

import json
import re
import shutil
import subprocess

import pytest

from scripts.toolchain import python_venv

SOURCE = """
    #include <Python.h>
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_sides"};
    PyMODINIT_FUNC PyInit__sides(void) {
        PyObject *module = PyModule_Create(&definition);
        PyModule_AddIntConstant(module, "SIDES", 4);
        return module;
    }
"""
BROKEN = {"shape/_sides.c": SOURCE.replace("4", "5")}
FILES = {
    ".gitignore": "*.so\nbuild\n",
    "setup.py": 'from setuptools import *\nsetup(ext_modules=[Extension("shape._sides", ["shape/_sides.c"])])',
    "shape/_sides.c": SOURCE,
    "shape/__init__.py": "try:\n    from ._sides import SIDES\nexcept ImportError:\n    SIDES = 4\n",
    "test_shape.py": "import shape\n\ndef test_sides():\n    assert shape.SIDES == 4\n",
}
UNIT = '[gates.unit]\nrunner = "pytest"\n'


@pytest.fixture
def package(project):
    project.use("pytest").env["VIRTUAL_ENV"] = str(python_venv("extensions", ["pytest==9.2.0", "setuptools==80.9.0"]))
    return project.commit(FILES)


def build(project):
    result = project.run(f"{project.env['VIRTUAL_ENV']}/bin/python", "setup.py", "build_ext", "--inplace", "--force")
    assert result.code == 0, result.text
    return project


def is_unbuilt(project, *options):
    result = project.truegreen("plan", "--format", "json", *options)
    return result.code == 3 and "extension-unbuilt" in result.ids


def test_init_proposes_the_build_that_the_hint_names(package):
    [problem] = package.configure(UNIT).commit().write(BROKEN).check(expect=3).gate()["diagnostics"]
    table, needs = re.search(r"put (.*) under \[gates\], and (.*) under", problem["hint"]).groups()
    hinted = package.configure(f"[gates]\n{table}\n{UNIT}{needs}").check(expect=1)
    assert hinted.gate("unit")["status"] == "fail"

    assert package.write(FILES | {"truegreen.toml": None}).truegreen("init").code == 0
    passed = package.check()
    assert passed.gate("extension")["key"] == hinted.gate("extension")["key"]
    assert package.write({"README.md": ""}).plan().gate("extension")["action"] == "reuse"


def test_the_checkouts_build_is_lent_only_while_it_is_up_to_date(package):
    build(package.configure(UNIT).commit()).check()
    assert is_unbuilt(package.write(BROKEN))
    build(package).check(expect=1)
    assert is_unbuilt(package, "--staged")
    [binary] = package.root.glob("shape/*.so")
    package.configure(f'sandbox.lend = ["shape/{binary.name}"]\n{UNIT}').commit(FILES).commit()
    assert is_unbuilt(package)


def test_a_build_in_the_environment_must_be_up_to_date_too(package):
    venv = package.root / ".venv"
    subprocess.run([f"{package.env['VIRTUAL_ENV']}/bin/python", "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/*/site-packages")
    package.configure('gates.test.run = "true"').commit({".gitignore": ".venv"})
    installed = {
        "shape-1.dist-info/METADATA": "Name: shape\nVersion: 1\n",
        "shape-1.dist-info/RECORD": "shape/_sides.so,,\n",
        "shape-1.dist-info/direct_url.json": json.dumps({"url": package.root.as_uri(), "dir_info": {}}),
        "shape/_sides.so": "",
    }
    assert is_unbuilt(package.write(BROKEN))
    assert not is_unbuilt(package.write({site / name: text for name, text in installed.items()}))
    shutil.copy(package.write({"../later.c": SOURCE}).base / "later.c", package.root / "shape/_sides.c")
    assert is_unbuilt(package)


def test_a_node_addon_counts_and_a_c_file_that_is_no_extension_does_not(project):
    files = {"package.json": "{}", "tool/main.c": "int main;", "a.test.js": 'require("node:test")("a", () => {});'}
    project.configure('gates.unit.runner = "node"').commit(files)
    assert not is_unbuilt(project)
    project.write({"binding.gyp": "{}", "addon.c": "#include <node_api.h>"})
    [problem] = project.check(expect=3).gate()["diagnostics"]
    assert "node-gyp rebuild" in problem["hint"] and "build/Release/*.node" in problem["hint"]
