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
_BUILD_SCRIPTS = ("build", "compile")
_IMPORTING = r"""(?:\bfrom|\bimport\(?|\brequire\()\s*["']"""


def own_build(layout: Layout, gates: Sequence[GateTable]) -> GateTable | None:
    """For a repository that is one package, with these test gates."""
    if any(gate.folder or gate.outputs for gate in gates):
        return None
    package = Package(layout, "")
    script = next((name for name in _BUILD_SCRIPTS if name in package.scripts), "build")
    built = sorted(package.built_folders(script))
    if not built or not _tests_import(layout, built) or _is_built_by_tests(package, script, gates):
        return None
    glob = ",".join(map(literal, built))
    if len(built) > 1:
        glob = "{" + glob + "}"
    return GateTable(run=package.command(script), outputs=(f"{glob}/**",), dir=gate_dir(""))


def _is_built_by_tests(package: Package, script: str, gates: Sequence[GateTable]) -> bool:
    """A test script that runs whole does so already, if it has a step of the build."""
    if not any(gate.run == package.test_command for gate in gates):
        return False
    if any(gate.runner for gate in gates):
        return False  # A second suite runs apart from that script.
    building = package.known_steps(script)
    testing = package.known_steps(package.test_script)
    return not building or not testing or any(step in testing for step in building)


def _tests_import(layout: Layout, built: list[str]) -> bool:
    """By a path, through an entry point, or by the package's name.

    A config may lead that name to the sources.
    """
    folders = "|".join(re.escape(basename(folder)) for folder in built)
    tests = list(filter(_TESTING.search, layout.paths))
    manifest = layout.manifest("")
    if re.match(rf"(\./)?({folders})/", manifest.text("main")) and _import_root(layout, tests):
        return True
    targets = [rf"(\.\./)+({folders})"]
    for entry in layout.files_in("", r"index\.[cm]?js"):
        if re.search(rf"{_IMPORTING}\./({folders})/", layout.text([entry])):
            targets.append(rf"(\.\./)+{re.escape(entry)}")
    name = manifest.text("name")
    configs = f"{layout.text_of_files('', _CONFIGS)} {manifest.table('jest')}"
    if name and not re.search(r"\b(alias|paths|moduleNameMapper|[cC]onditions)\b", configs):
        targets.append(re.escape(name))
    return bool(re.search(rf"""{_IMPORTING}({"|".join(targets)})[/"']""", layout.text(tests)))


def _import_root(layout: Layout, tests: list[str]) -> bool:
    """Whether one of them imports the package's own folder, as `require("..")` may."""
    for path in tests:
        root = re.escape("/".join([".."] * path.count("/")) or ".")
        if re.search(rf"""{_IMPORTING}{root}/?["']""", layout.text([path])):
            return True
    return False
