"""`doctor --self-test` passes on a sound installation, and on no broken one."""

import shutil
import sysconfig
import venv
from pathlib import Path

import pytest

import truegreen
from tests.support.project import LIBRARIES


def levels(result):
    return [line.split()[0] for line in result.out.splitlines() if not line.startswith(" ")]


@pytest.mark.parametrize("engine", ["bubblewrap", "none"])
def test_only_the_child_that_completes_is_accepted(project, engine):
    project.configure(f'[sandbox]\nengine = "{engine}"\n').commit()
    project.git("config", "--global", "core.hooksPath", "/dev/null")
    (temp := project.base / "tmp").mkdir()
    before = project.state()
    result = project.truegreen("doctor", "--self-test", TMPDIR=str(temp), GIT_DIR=str(project.root / ".git"))
    assert (result.code, levels(result)) == (0, ["ok"] * 5), result.text
    assert result.out.count(f"is refused (engine {engine})") == 4
    assert result.out.endswith(f"completes is accepted (engine {engine})\n")
    assert (project.state(), list(temp.iterdir())) == (before, [])


@pytest.mark.parametrize(
    ("file", "old", "new", "wrong"),
    [
        ("execute/endings.py", "if ended.clean:", "if ended.code == 1 or ended.clean:", [0]),
        ("model/verdict.py", "if found == {Verdict.PASS}:", "if found:", [1, 2, 3]),
        ("setup/hook.sh", 'exec "$@"', '{ "$@"; exit 0; }', [0, 1, 2, 3]),
        ("setup/hook.sh", "input=\n", "exit 1\n", [0, 1, 2, 3, 4]),
    ],
)
def test_a_broken_harness_fails(project, file, old, new, wrong):
    """The copy is installed in an environment of its own, and tried outside any repository."""
    venv.create(home := project.base / "venv")
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    copy = shutil.copytree(Path(truegreen.__file__).parent, packages / "truegreen")
    (packages / "libraries.pth").write_text(str(LIBRARIES))
    text = (copy / file).read_text()
    assert old in text
    (copy / file).write_text(text.replace(old, new, 1))
    result = project.run(home / "bin/python", "-m", "truegreen", "doctor", "--self-test", cwd=project.base / "home")
    failed = [number for number, level in enumerate(levels(result)) if level == "error"]
    assert (result.code, failed) == (1, wrong), result.text
