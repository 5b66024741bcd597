"""The truth: what the project's own commands say on a fresh clone, with a fresh install."""

import os
import shutil
import tempfile
import tomllib

from tests.differential.files import CONFIG
from tests.differential.installs import Installation


class Oracle:
    def __init__(self, project, design, runtime):
        self._project = project
        self._design = design
        self._runtime = runtime
        # The tests are deterministic, and a tree's lockfile decides its install, so a tree is not run twice.
        self._results = {}

    def result(self, tree, on_disk):
        """`on_disk` has the files of the tree, and those of the packages that it asks for."""
        if tree not in self._results:
            self._results[tree] = self._run(tree, on_disk)
        return self._results[tree]

    def _run(self, tree, on_disk):
        """The commands get a new home and temporary folder too, since runners keep caches there."""
        folder = self._project.base / "bare"
        shutil.rmtree(folder, ignore_errors=True)
        (folder / "home").mkdir(parents=True)
        clone = self._project.beside("bare/project")
        commit = self._project.git("commit-tree", "-m", "The tree under test", tree)
        self._project.git("clone", "-q", "--shared", "--no-checkout", "--template=", ".", str(clone.root))
        clone.git("checkout", "-q", commit)
        installation = Installation(clone.root, self._design, self._runtime, is_throwaway=True)
        installation.update(on_disk)
        if installation.venv:
            clone.env["VIRTUAL_ENV"] = str(installation.venv)
            clone.env["PATH"] = f"{installation.venv}/bin{os.pathsep}{clone.env['PATH']}"
        gates = tomllib.loads(on_disk[CONFIG].text)["gates"]
        # Its path is short, so that a socket can lie in it.
        with tempfile.TemporaryDirectory() as temporary:
            clone.env |= {"CI": "1", "NO_COLOR": "1", "HOME": str(folder / "home"), "TMPDIR": temporary}
            for name, gate in sorted(gates.items(), key=lambda item: "outputs" not in item[1]):
                for command in self._commands(name, gate, clone.root):
                    result = clone.run(*command, cwd=gate.get("dir", "."), **gate.get("set_env", {}))
                    if result.code:
                        return result
        return result

    def _commands(self, name, gate, root):
        """What a user would type in place of the gate."""
        if name == "unit":
            return [(*self._design.style.command, *gate.get("args", ()))]
        if "each" not in gate:
            return [("sh", "-c", gate["run"])]
        files = [str(path) for glob in gate["each"] for path in sorted(root.glob(glob))]
        return [[word.replace("{file}", file) for word in gate["run"]] for file in files] or [("false",)]
