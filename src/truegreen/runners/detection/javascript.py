"""Finds the test gates of npm packages and Deno projects."""

import re
from collections.abc import Collection, Iterator

from truegreen.config.gates import GateTable
from truegreen.project.detection.layout import (
    Layout,
    gate_dir,
    is_within,
    leaving_out,
    names_child,
    owner,
)
from truegreen.project.detection.packages import Package
from truegreen.project.detection.scripts import NeedsShell
from truegreen.project.manifests import JS_MANIFEST_PATTERNS, JS_MANIFESTS
from truegreen.runners.detection.invocations import DETECTIONS
from truegreen.runners.detection.package_scripts import script_gates, workspace_build
from truegreen.runners.invocation import Detection
from truegreen.runners.jest import JEST
from truegreen.runners.playwright.detection import unscripted_suites

_TEST_FILE = re.compile(r"([._-](test|spec)|(^|/)test|(^|/)(__tests__|test)/.*)\.[cm]?[jt]sx?$")
_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|spec)/")
# In a runner's settings, what may send it to files that are not named like tests.
_LOOKS_FURTHER = re.compile(
    r"test(Match|Regex|Dir)|include|root|preset|workspace|--(config|dir|typecheck)"
    r"|\.\./|mergeConfig|require\("
    r"""|from ["'](?!(vitest|vite|@playwright/test|@vitejs/[\w-]+|jest)["'/])"""
)
_LISTS_PROJECTS = re.compile(r"\b(projects|workspace)\b")
_FILES_TO_SAMPLE = 50

# By a package's folder, the gates that its own files ask for.
_Declared = dict[str, list[GateTable]]


def javascript_gates(layout: Layout) -> Iterator[GateTable]:
    """The gates that packages ask for, and then those for the tests that these leave out."""
    folders = layout.folders_with(*JS_MANIFESTS)
    _load_manifests(layout, folders)
    declared: _Declared = {}
    for folder in folders:
        if _is_test_material(folder, declared):
            continue
        if gates := declared_gates(layout, folder):
            declared[folder] = gates
    if "" in declared and len(declared) > 1:
        build = workspace_build(layout, folders)
        if build:
            yield build
            del declared[""]
    for folder, gates in declared.items():
        for gate in gates:
            if not _is_covered(layout, declared, folder, gate):
                yield gate
    yield from _undeclared_gates(layout, folders, declared)
    yield from unscripted_suites(layout, folders)


def lacks_tests(layout: Layout, gate: GateTable) -> bool:
    """Whether the gate's runner will surely find no test.

    That is so if no file is named like one, and nothing tells the runner to look further.
    """
    detection = DETECTIONS.get(gate.runner or "")
    if detection is None or detection.search_config_pattern is None:
        return False
    if not all(word.startswith("--") for word in gate.args):
        return False
    configs = layout.text_of_files(gate.folder, detection.search_config_pattern)
    inline = layout.manifest(gate.folder).table(JEST.name)
    settings = f"{configs} {inline} {gate.args}"
    if _LOOKS_FURTHER.search(settings):
        return False
    if "projects" in settings and not detection.projects_share_tests:
        return False
    return not any(_TEST_FILE.search(path) for path in layout.below(gate.folder))


def _load_manifests(layout: Layout, folders: list[str]) -> None:
    paths = []
    for folder in folders:
        paths += layout.files_in(folder, "|".join(JS_MANIFEST_PATTERNS))
    layout.load(paths)


def _is_test_material(folder: str, declared: Collection[str]) -> bool:
    """A package inside another's test folder is something that those tests use."""
    for above in declared:
        if is_within(folder, above) and _TEST_FOLDER.search(folder.removeprefix(above)):
            return True
    return False


def declared_gates(layout: Layout, folder: str) -> list[GateTable]:
    """The gates that a package asks for, by its `test` script or else by a runner's config."""
    package = Package(layout, folder)
    try:
        gates = script_gates(layout, package)
    except NeedsShell:
        return [GateTable(run=package.test_command, dir=gate_dir(folder))]
    if gates:
        return gates
    for detection in DETECTIONS.values():
        if not detection.is_implied_by_setup or not _has_config(layout, folder, detection):
            continue
        if any(_TEST_FILE.search(path) for path in layout.paths if is_within(path, folder)):
            return [GateTable(runner=detection.runner, dir=gate_dir(folder))]
    return []


def _has_config(layout: Layout, folder: str, detection: Detection) -> bool:
    if detection.config_pattern is None:
        return False
    return bool(layout.files_in(folder, detection.config_pattern))


def _is_covered(layout: Layout, declared: _Declared, folder: str, gate: GateTable) -> bool:
    """Whether a gate further up runs this package as one of its projects."""
    detection = DETECTIONS.get(gate.runner or "")
    if detection is None or detection.config_pattern is None or gate.set_env:
        return False
    for above, gates in declared.items():
        if not is_within(folder, above):
            continue
        unrestricted = [other.runner for other in gates if not other.tests]
        if gate.runner in unrestricted and _lists_project(layout, detection, above, folder):
            return True
    return False


def _lists_project(layout: Layout, detection: Detection, above: str, folder: str) -> bool:
    files = layout.files_in(above, rf"{detection.config_pattern}|vite\.config\.\w+")
    inline = layout.manifest(above).table(detection.runner)
    config = layout.text(files) + str(inline)
    if not _LISTS_PROJECTS.search(" ".join([*files, config])):
        return False
    return names_child(config, above, folder)


def _undeclared_gates(
    layout: Layout, folders: list[str], declared: Collection[str]
) -> Iterator[GateTable]:
    """Gates for the test files that lie in no package that declares any."""
    packages = set(folders)
    tests_by_package: dict[str, list[str]] = {}
    for path in filter(_TEST_FILE.search, layout.paths):
        if not any(is_within(path, folder) for folder in declared):
            tests_by_package.setdefault(owner(path, packages), []).append(path)
    runners = {}
    for folder, tests in tests_by_package.items():
        if runner := _guess_runner(layout, folder, tests):
            runners[folder] = runner
    projects = sorted({*declared, *runners})
    for folder, runner in runners.items():
        yield GateTable(runner=runner, dir=gate_dir(folder), tests=leaving_out(folder, projects))


def _guess_runner(layout: Layout, folder: str, tests: list[str]) -> str | None:
    """What the tests themselves use counts for more than what the package depends on."""
    source = layout.text(tests[:_FILES_TO_SAMPLE])
    for detection in DETECTIONS.values():
        if detection.owns_configured_folders and _has_config(layout, folder, detection):
            return detection.runner
        if detection.source_pattern and re.search(detection.source_pattern, source):
            return detection.runner
    dependencies = Package(layout, folder).dependencies
    for detection in DETECTIONS.values():
        if detection.is_implied_by_setup and detection.runner in dependencies:
            return detection.runner
    return None
