"""Finds the test gates of npm packages and Deno projects."""

import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import takewhile

from msgspec.structs import replace

from truegreen.config.gates import GateTable
from truegreen.config.globs import literal
from truegreen.project.detection.layout import Layout, is_within, leaving_out, names_child, owner
from truegreen.project.detection.packages import DENO_CONFIG, MANIFEST, Package
from truegreen.project.detection.scripts import NeedsShell, Step, is_delegation
from truegreen.runners.deno.config import CONFIG_NAMES
from truegreen.runners.detection.invocations import gate_for

_CONFIGS = {
    "vitest": r"vitest\.(config|workspace|projects)\.\w+",
    "jest": r"jest\.config\.\w+",
    "deno": DENO_CONFIG,
}
_PLAYWRIGHT_CONFIGS = [
    f"playwright.config.{kind}{end}" for kind in ("", "c", "m") for end in ("js", "ts")
]
_TEST_FILE = re.compile(r"([._-](test|spec)|(^|/)test|(^|/)(__tests__|test)/.*)\.[cm]?[jt]sx?$")
# Commands that judge nothing that a gate could, and make nothing that a test needs.
_BESIDE_THE_POINT = re.compile(
    r"(echo|exit|true|:|rimraf|rm|codecov|coveralls)( |$)|(c8|nyc) report(?!.*(check-coverage|--100))"
)
_LOOKS_FURTHER = re.compile(
    r"""test(Match|Regex|Dir)|include|root|preset|workspace|--(config|dir|typecheck)|\.\./|mergeConfig|require\("""
    r"""|from ["'](?!(vitest|vite|@playwright/test|@vitejs/[\w-]+|jest)["'/])"""
)
_FILES_TO_SAMPLE = 50


def javascript_gates(layout: Layout) -> Iterator[GateTable]:
    folders = layout.folders_with("package.json", *CONFIG_NAMES)
    layout.load(
        path for folder in folders for path in layout.files_in(folder, f"{MANIFEST}|{DENO_CONFIG}")
    )
    declared: dict[str, list[GateTable]] = {}
    for folder in folders:
        if not _is_test_material(folder, declared) and (gates := _declared(layout, folder)):
            declared[folder] = gates
    if "" in declared and len(declared) > 1 and (build := _workspace_build(layout, folders)):
        yield build
        del declared[""]
    for folder, gates in declared.items():
        yield from (gate for gate in gates if not _is_covered(layout, declared, folder, gate))
    yield from _undeclared(layout, folders, list(declared))
    yield from _browser_suites(layout, folders)


def lacks_tests(layout: Layout, gate: GateTable) -> bool:
    """Whether the runner will surely find none: no file is named like one, and nothing tells it to look further."""
    if gate.runner not in ("vitest", "jest", "playwright") or any(
        not word.startswith("--") for word in gate.args
    ):
        return False
    names = "vite|vitest" if gate.runner == "vitest" else gate.runner
    configs = layout.files_in(gate.folder, rf"({names})\.(config|workspace|projects)\.\w+")
    inline = layout.table(layout.files_in(gate.folder, MANIFEST), "jest")
    text = f"{layout.text(configs)} {inline} {gate.args}"
    if _LOOKS_FURTHER.search(text) or (gate.runner != "playwright" and "projects" in text):
        return False
    return not any(map(_TEST_FILE.search, layout.below(gate.folder)))


def runner_within(layout: Layout, package: Package) -> GateTable | None:
    """The first runner that a `test` script starts, whatever comes before it."""
    try:
        return next(
            filter(None, (gate_for(layout, package.folder, step) for step in package.test_steps())),
            None,
        )
    except NeedsShell:
        return None


def _browser_suites(layout: Layout, folders: Collection[str]) -> Iterator[GateTable]:
    """Few projects start Playwright from their `test` script, so its config is enough."""
    for folder in layout.folders_with(*_PLAYWRIGHT_CONFIGS):
        package = Package(layout, folder if folder in folders else owner(folder, folders))
        place = folder[len(package.folder) :].strip("/")
        names_it = (
            rf" .*(-c|--config)[ =](\./)?{re.escape(place)}(/playwright\.config\.\w+)?(?![\w/.-])"
            * bool(place)
        )
        if not any(
            re.search(rf"\bplaywright test\b{names_it}", text) for text in package.test_texts()
        ):
            yield GateTable(runner="playwright", dir=folder or ".")


def _workspace_build(layout: Layout, folders: Collection[str]) -> GateTable | None:
    """For a root script that builds the packages and then hands over to their tests, which get gates of their own."""
    root = Package(layout, "")
    try:
        every = root.test_steps()
    except NeedsShell:
        return None
    first = list(
        takewhile(lambda step: _matters(root, step) or not is_delegation(step.words), every)
    )
    building, rest = [step for step in first if _matters(root, step)], every[len(first) :]
    if not building or not rest or any(_matters(root, step) for step in rest):
        return None
    built = sorted(
        literal(path) for folder in folders for path in Package(layout, folder).built_folders()
    )
    if not built or any(gate_for(layout, "", step) for step in building):
        return None
    # One glob, since each must match and the script need not build every package.
    glob = built[0] if len(built) == 1 else "{" + ",".join(built) + "}"
    return GateTable(run=" && ".join(step.text for step in building), outputs=(f"{glob}/**",))


def _is_test_material(folder: str, declared: Collection[str]) -> bool:
    """A package inside another's test folder is something that those tests use."""
    inside = (folder[len(above) :] for above in declared if is_within(folder, above))
    return any(re.search(r"(^|/)(tests?|__tests__|spec)/", path) for path in inside)


def _declared(layout: Layout, folder: str) -> list[GateTable]:
    """The gates that a package asks for, by its `test` script or else by a runner's config file."""
    package = Package(layout, folder)
    try:
        gates = _from_script(layout, package)
    except NeedsShell:
        return [GateTable(run=package.test_command, dir=folder or ".")]
    configured: list[str] = ["vitest", "jest"]
    found = [name for name in configured if layout.files_in(folder, _CONFIGS[name])]
    has_tests = found and any(
        is_within(path, folder) and _TEST_FILE.search(path) for path in layout.paths
    )
    return gates or ([GateTable(runner=found[0], dir=folder or ".")] if has_tests else [])


def _from_script(layout: Layout, package: Package) -> list[GateTable]:
    """Raises `NeedsShell` unless each step can stand alone: one before a runner may prepare for it."""
    folder = package.folder
    wanted = [step for step in package.test_steps() if _matters(package, step)]
    gates = [gate_for(layout, folder, step) for step in wanted]
    runners = [gate for gate in gates if gate]
    if wanted and (not runners or None in gates[: len(runners)]):
        raise NeedsShell
    others = wanted[len(runners) :]
    if not others:
        return runners
    if any(gates[len(runners) :]) or any(step.env != others[0].env for step in others):
        raise NeedsShell
    rest = " && ".join(shlex.join(step.words) for step in others)
    return [*runners, GateTable(run=rest, set_env=others[0].env, dir=folder or ".")]


def _matters(package: Package, step: Step) -> bool:
    """Linters and other packages' tests get gates of their own. Other packages' builds do not."""
    if is_delegation(step.words):
        return not any(re.search(r"(^|[=,:])test", word) for word in step.words[1:])
    return not package.is_check(step) and not _BESIDE_THE_POINT.match(" ".join(step.words))


def _is_covered(
    layout: Layout, declared: dict[str, list[GateTable]], folder: str, gate: GateTable
) -> bool:
    """Whether a gate further up runs this package as one of its projects."""
    if gate.runner not in _CONFIGS or gate.set_env:
        return False
    for above, gates in declared.items():
        if is_within(folder, above) and any(g.runner == gate.runner and not g.tests for g in gates):
            files = layout.files_in(above, rf"{_CONFIGS[gate.runner]}|vite\.config\.\w+")
            config = layout.text(files) + str(
                layout.table(layout.files_in(above, MANIFEST), gate.runner)
            )
            lists_projects = re.search(r"\b(projects|workspace)\b", " ".join([*files, config]))
            if lists_projects and names_child(config, above, folder):
                return True
    return False


def _undeclared(layout: Layout, folders: list[str], declared: list[str]) -> Iterator[GateTable]:
    """Gates for test files that lie in no package that declares any."""
    orphans: dict[str, list[str]] = defaultdict(list)
    known = set(folders)
    for path in filter(_TEST_FILE.search, layout.paths):
        if not any(is_within(path, folder) for folder in declared):
            orphans[owner(path, known)].append(path)
    runners = {
        folder: name for folder, paths in orphans.items() if (name := _guess(layout, folder, paths))
    }
    for folder, runner in runners.items():
        gate = GateTable(runner=runner, dir=folder or ".")
        yield replace(gate, tests=leaving_out(folder, sorted({*declared, *runners})))


def _guess(layout: Layout, folder: str, tests: list[str]) -> str | None:
    source = layout.text(tests[:_FILES_TO_SAMPLE])
    if "Deno.test" in source or layout.files_in(folder, DENO_CONFIG):
        return "deno"
    imported: dict[str, str] = {
        "vitest": "vitest",
        "@jest/globals": "jest",
        "node:test": "node",
    }
    for module, runner in imported.items():
        if re.search(rf"""["']{module}["']""", source):
            return runner
    installed = Package(layout, folder).dependencies
    return "vitest" if "vitest" in installed else "jest" if "jest" in installed else None
