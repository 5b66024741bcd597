"""A test's child may be any Python, and each of them reads the probe's `sitecustomize.py`."""

import ast
import os
import subprocess
import sys

from truegreen.runners.protocol import PROBES

AT_START = PROBES / "python-path" / "at-start" / "sitecustomize.py"


def test_the_first_file_of_the_probe_has_no_annotation_or_f_string():
    source = AT_START.read_text(encoding="ascii")
    for node in ast.walk(ast.parse(source)):
        assert not isinstance(node, ast.JoinedStr)
        assert getattr(node, "returns", None) is None
        assert getattr(node, "annotation", None) is None


def start_as_python_3_8(project):
    """Runs the start-up of a Python that claims to be too old, with the probe on its path."""
    script = "import site, sys; sys.version_info = (3, 8); site.main(); print(sys.path[1])"
    env = {"PYTHONPATH": os.pathsep.join([str(AT_START.parent), str(project)])}
    argv = [sys.executable, "-S", "-B", "-c", script]
    return subprocess.run(argv, env=env, capture_output=True, text=True, check=True)


def test_an_old_python_runs_the_projects_own_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('the project starts')\n")
    child = start_as_python_3_8(tmp_path)
    assert child.stdout.splitlines() == ["the project starts", str(tmp_path)]


def test_an_old_python_starts_quietly_in_a_project_that_has_none(tmp_path):
    child = start_as_python_3_8(tmp_path)
    assert child.stdout.splitlines() == [str(tmp_path)]
    assert child.stderr == ""
