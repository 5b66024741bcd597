"""The build of a package whose own tests use what it builds, though its test script does not."""

import re
from collections.abc import Sequence

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.model.paths import basename
from truegreen.project.detection.layout import Layout, gate_dir
from truegreen.project.detection.packages import Package

_TESTING = re.compile(r"(^|[/._-])(tests?|specs?|__tests__)[/._-](.*\.)?[cm]?[jt]sx?$")
_CONFIGS = r"(vite|vitest|jest|babel)\.config\.\w+|[jt]sconfig.*\.json"
_IMPORTING = r"""(?:\bfrom|\bimport\(?|\brequire\()\s*["']"""


def own_build(layout: Layout, gates: Sequence[GateTable]) -> GateTable | None:
    """For a repository that is one package, with these test gates."""
    if any(gate.folder or gate.outputs for gate in gates):
        return None
    package = Package(layout, "")
    built = sorted(package.built_folders())
    if not built or not _tests_import(layout, built) or _is_built_by_tests(package, gates):
        return None
    glob = ",".join(map(literal, built))
    if len(built) > 1:
        glob = "{" + glob + "}"
    return GateTable(run=package.command("build"), outputs=(f"{glob}/**",), dir=gate_dir(""))


def _is_built_by_tests(package: Package, gates: Sequence[GateTable]) -> bool:
    """A test script that runs whole does so already, if it has a step of the build."""
    if not any(gate.run == package.test_command for gate in gates):
        return False
    building = package.known_steps("build")
    testing = package.known_steps(package.test_script)
    return not building or not testing or any(step in testing for step in building)


def _tests_import(layout: Layout, built: list[str]) -> bool:
    """By a path, or by the package's name where no config leads that name to the sources."""
    targets = [rf"(\.\./)+{re.escape(basename(folder))}" for folder in built]
    manifest = layout.manifest("")
    name = manifest.text("name")
    configs = f"{layout.text_of_files('', _CONFIGS)} {manifest.table('jest')}"
    if name and not re.search(r"\b(alias|paths|moduleNameMapper|[cC]onditions)\b", configs):
        targets.append(re.escape(name))
    tests = layout.text(list(filter(_TESTING.search, layout.paths)))
    return bool(re.search(rf"""{_IMPORTING}({"|".join(targets)})[/"']""", tests))
