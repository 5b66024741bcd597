import ast
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest

import truegreen
from truegreen.state.formats import code_digest, library_version

PACKAGE = Path(truegreen.__file__).parent


def test_a_digest_follows_the_code_and_not_its_place(tmp_path):
    for name in ("__init__.py", "state/__init__.py", "state/formats.py"):
        (tmp_path / "truegreen" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(PACKAGE / name, tmp_path / "truegreen" / name)
    folder = shutil.copytree(PACKAGE / "git", tmp_path / "truegreen/git", ignore=shutil.ignore_patterns("*.pyc"))

    def digest_of_copy():
        program = "from truegreen.state.formats import code_digest; print(code_digest('git'), end='')"
        return subprocess.check_output([sys.executable, "-S", "-E", "-c", program], cwd=tmp_path, text=True)

    (folder / ".DS_Store").touch()
    assert digest_of_copy() == code_digest("git")
    (folder / "tree.py").write_text("")
    assert digest_of_copy() != code_digest("git")


def test_libraries_count_by_their_versions():
    assert library_version("ruamel.yaml") == metadata.version("ruamel.yaml")
    assert library_version("Tree-Sitter") == metadata.version("tree-sitter")
    assert library_version("no-such-library") is None
    assert code_digest("git", libraries=("click",)) != code_digest("git")


def test_a_path_that_is_missing_is_an_error():
    with pytest.raises(FileNotFoundError):
        code_digest("nowhere")


def test_the_source_names_only_paths_that_exist():
    named = []
    for file in PACKAGE.rglob("*.py"):
        source = file.read_text()
        for node in ast.walk(ast.parse(source if "code_digest(" in source else "")):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "code_digest":
                named += [argument.value for argument in node.args if isinstance(argument, ast.Constant)]
    assert "syntax" in named
    assert [path for path in named if not (PACKAGE / path).exists()] == []
