"""With the real tools, a gate by file reports the same files as the project's whole command."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.toolchain import checkers, toolchain
from truegreen.config.children import children_for
from truegreen.config.globs import matching

FOLDERS = ("", "src/", "src/.hidden/", "src/gen/", "src/a b/", "build/", "other/")
# Each tool finds a fault in every such file that it takes.
FAULTY = {
    "js": "debugger  ;\n",
    "mts": "debugger  ;\n",
    "vue": "<script>debugger  ;</script>\n",
    "py": "import  os\n",
    "pyi": "import  os\n",
    "md": "#  a\n```python\nx  =  1\n```\n",
    "unknown": "?",
}
ESLINT = 'export default [{ ignores: ["**/gen/"] }, { files: ["**/*.{js,mts}"], rules: { "no-debugger": 2 } }]'
RUFF = {"pyproject.toml": '[tool.ruff]\nextend-exclude = ["gen"]'}


@pytest.mark.parametrize(
    ("line", "configs"),
    [
        ("eslint", {"eslint.config.mjs": ESLINT}),
        ("prettier --list-different src 'other/*.{js,md}' '!src/a b'", {".prettierignore": "gen"}),
        ("oxlint --deny-warnings -f unix src build", {".oxlintrc.json": {"ignorePatterns": ["gen"]}}),
        ("ruff check --select F .", RUFF),
        ("ruff format --check src other", RUFF),
    ],
)
def test_the_same_files_are_reported(detect, tmp_path, line, configs):
    places = [(folder, ending) for folder in FOLDERS for ending in FAULTY]
    sources = {f"{folder}file{number}.{ending}": FAULTY[ending] for number, (folder, ending) in enumerate(places)}
    files = {**sources, **configs, "package.json": {"scripts": {"lint": line}}}
    (gate,) = detect(files, linters=True).values()
    path = [checkers() / ".bin", *toolchain().path, Path(sys.executable).parent, os.defpath]
    env = {"PATH": os.pathsep.join(map(str, path)), "HOME": str(tmp_path)}

    def reported(argv):
        result = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert result.returncode == 1, result.stderr
        return {path for path in sources if Path(path).name in result.stdout + result.stderr}

    (child,) = children_for(gate.run, "", matching(gate.each, files))
    whole = reported(shlex.split(line))
    assert whole and reported(child.argv) == whole
