"""Times `truegreen rules` beside its peers, on rules that mean the same, as whole processes that take turns.

`python -m benchmarks.rules_speed [CORPUS...]` exits 1 if the tools disagree on a finding, or a target is missed.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.corpora import corpus, npm_tools
from benchmarks.timing import TRUEGREEN, compile_truegreen
from scripts.toolchain import python_venv, toolchain

# The importer and the imported, as paths.
Pairs = set[tuple[str, str]]
_ROUNDS = {"cold": 1, "warm": 5, "edited": 3}
_QUIET = {
    **dict.fromkeys(("DO_NOT_TRACK", "FALLOW_TELEMETRY_DISABLED", "NO_UPDATE_NOTIFIER", "NO_COLOR"), "1"),
    **dict.fromkeys(("FALLOW_TELEMETRY", "FALLOW_UPDATE_CHECK"), "off"),
}


@dataclass(frozen=True)
class Race:
    """Nothing in one of the `folders`, other than in `layer` itself, may import `layer`."""

    folders: tuple[str, ...]
    layer: str
    edited: str
    # How many times as fast as the first peer we must be, in each state.
    targets: dict[str, float]


RACES = {
    "three": Race(("src", "examples/jsm"), "src/renderers/webgl", "src/math/Vector3.js", {"cold": 2, "warm": 2}),
    "effect": Race(("src",), "src/internal", "src/Option.ts", {"warm": 4}),
    "django": Race(("django",), "django/contrib", "django/utils/text.py", {"warm": 2}),
}


@dataclass(frozen=True)
class Tool:
    name: str
    argv: list[str | Path]
    cache: Path
    found: Callable[[str], Pairs]


def ours(race: Race, root: Path) -> Tool:
    """Computed and undeclared imports, which the peers pass over, are declared so that the rule is complete."""
    globs = json.dumps([f"{folder}/**" for folder in race.folders])
    rule = f'[rules.layer]\nin = {globs}\nexternal = "*"\nforbid = {{ import = "{race.layer}/**" }}\n'
    (root / "truegreen.toml").write_text(f'[select]\nloads = {{ "**" = [] }}\n{rule}')

    def found(output: str) -> Pairs:
        [entry] = json.loads(output)["rules"]
        return {(finding["path"], finding["message"].removeprefix("imports ")) for finding in entry["findings"]}

    return Tool("truegreen", [TRUEGREEN, "rules", "--format", "json"], root.parent / "state", found)


def script_peers(race: Race, root: Path) -> Iterator[Tool]:
    tools = npm_tools("rules", ["dependency-cruiser@18.9.1", "typescript@5.9.3", "fallow@3.54.0"]) / "node_modules/.bin"
    sources, layer = f"^({'|'.join(race.folders)})/", f"^{race.layer}/"
    rule = {"name": "layer", "severity": "error", "from": {"path": sources, "pathNot": layer}}
    rule["to"] = {"path": layer, "dependencyTypesNot": ["type-only"]}
    resolution = {"exportsFields": ["exports"], "conditionNames": ["import", "require", "node", "default"]}
    # Without the TypeScript pass it would drop the imports that only types use, though they are not marked so.
    options = {"enhancedResolveOptions": resolution, "tsPreCompilationDeps": race.edited.endswith(".ts")}
    (root / "cruiser.json").write_text(json.dumps({"forbidden": [rule], "options": options}))
    cache = root.parent / "cruiser-cache"
    argv = [tools / "depcruise", "-c", "cruiser.json", "-T", "err", "--cache", cache, *race.folders]
    yield Tool("dependency-cruiser", argv, cache, lambda output: set(re.findall(r"layer: (\S+) → (\S+)", output)))

    zones = {"layer": [f"{race.layer}/**"], "rest": [f"{folder}/**" for folder in race.folders]}
    boundaries = {
        "zones": [{"name": name, "patterns": patterns} for name, patterns in zones.items()],
        "rules": [{"from": "rest", "allow": ["rest"], "allowTypeOnly": ["layer"]}],
    }
    (root / ".fallowrc.json").write_text(json.dumps({"entry": zones["rest"], "boundaries": boundaries}))

    def found(output: str) -> Pairs:
        return {(it["from_path"], it["to_path"]) for it in json.loads(output)["boundary_violations"]}

    argv = [tools / "fallow", "dead-code", "--boundary-violations", "--format", "json", "--quiet"]
    yield Tool("fallow", argv, root / ".fallow", found)


def python_peers(race: Race, root: Path) -> Iterator[Tool]:
    [top], layer = race.folders, race.layer.replace("/", ".")
    parts = (path for path in sorted((root / top).iterdir()) if path.suffix == ".py" or (path / "__init__.py").exists())
    sources = [name for path in parts if path.stem != "__init__" and (name := f"{top}.{path.stem}") != layer]
    (root / ".importlinter").write_text(
        f"[importlinter]\nroot_package = {top}\nexclude_type_checking_imports = true\n"
        "[importlinter:contract:layer]\nname = layer\ntype = forbidden\nallow_indirect_imports = true\n"
        f"forbidden_modules = {layer}\nsource_modules =\n" + "".join(f"  {name}\n" for name in sources)
    )

    def path_of(module: str) -> str:
        stem = module.replace(".", "/")
        return f"{stem}/__init__.py" if (root / stem).is_dir() else f"{stem}.py"

    def found(output: str) -> Pairs:
        return {(path_of(a), path_of(b)) for a, b in re.findall(r"([\w.]+)\s+->\s+([\w.]+)", output)}

    cache = root.parent / "linter-cache"
    program = python_venv("import-linter", ["import-linter==2.18"]) / "bin/lint-imports"
    yield Tool("import-linter", [program, "--cache-dir", cache], cache, found)


def timed(tool: Tool, root: Path) -> tuple[float, Pairs]:
    path = os.pathsep.join([*map(str, toolchain().path), os.environ["PATH"]])
    env = os.environ | _QUIET | {"PATH": path, "TRUEGREEN_HOME": str(root.parent / "state")}
    start = time.perf_counter()
    done = subprocess.run(tool.argv, cwd=root, env=env, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if not done.stdout:
        raise RuntimeError(f"{tool.name} printed nothing:\n{done.stderr}")
    return seconds, tool.found(done.stdout)


def commit(root: Path) -> None:
    with (root / ".gitignore").open("a") as ignored:
        ignored.write(".fallow/\n")
    author = ("-c", "user.name=Race", "-c", "user.email=race@example.invalid")
    time.sleep(1)  # Git rereads every file that is as new as the index, which only a fresh clone has many of.
    for arguments in (("add", "--all"), (*author, "commit", "-qm", "Configure", "--no-verify")):
        subprocess.run(["git", *arguments], cwd=root, check=True, env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull})


def edit(race: Race, root: Path, number: int) -> None:
    """Add a violation, so that each tool must show that it saw the edit."""
    file = root / race.edited
    target = sorted(path for path in (root / race.layer).glob("[A-Za-z]*") if path.is_file() or file.suffix == ".py")
    if file.suffix == ".py":
        line = f"import {'.'.join(target[number].relative_to(root).parts)}"
    else:
        line = f'import "./{os.path.relpath(target[number], file.parent)}";'
    file.write_text(f"{file.read_text()}\n{line}\n")


def run_state(race: Race, root: Path, tools: list[Tool], state: str) -> bool:
    seconds: dict[str, list[float]] = {tool.name: [] for tool in tools}
    agree = True
    for number in range(_ROUNDS[state]):
        if state == "edited":
            edit(race, root, number)
        found = {}
        for tool in tools:
            if state == "cold":
                shutil.rmtree(tool.cache, ignore_errors=True)
            taken, found[tool.name] = timed(tool, root)
            seconds[tool.name].append(taken)
        agree &= report_differences(found)
    own, *others = (statistics.median(times) for times in seconds.values())
    ratios = (f"{tool.name} {it:.2f} s ({it / own:.1f}x)" for tool, it in zip(tools[1:], others, strict=True))
    target = race.targets.get(state, 0)
    verdict = f"  target {target}x {'met' if others[0] / own >= target else 'MISSED'}" if target else ""
    print(f"  {state:7}{len(found['truegreen']):4} findings  truegreen {own:.2f} s  {'  '.join(ratios)}{verdict}")
    return agree and others[0] / own >= target


def report_differences(found: dict[str, Pairs]) -> bool:
    """Whether all found the same. Of the imports through a re-export, we name the barrel too, and peers may not."""
    relayed = {(path, target.partition(",")[0]) for path, target in found["truegreen"] if ", through" in target}
    direct = {pair for pair in found["truegreen"] if ", through" not in pair[1]}
    agree = bool(direct)
    for name, pairs in list(found.items())[1:]:
        for label, extra in ((name, pairs - direct - relayed), (f"truegreen, not {name}", direct - pairs)):
            if extra:
                agree = False
                print(f"  {len(extra)} found only by {label}, such as {min(extra)}")
    return agree


def run_race(name: str) -> bool:
    race = RACES[name]
    print(name, flush=True)
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder).resolve() / name
        subprocess.run(["git", "clone", "-q", corpus(name), root], check=True)
        peers = python_peers if race.edited.endswith(".py") else script_peers
        tools = [ours(race, root), *peers(race, root)]
        commit(root)
        return all([run_state(race, root, tools, state) for state in _ROUNDS])  # noqa: C419  (run every state)


if __name__ == "__main__":
    compile_truegreen()
    results = [run_race(name) for name in sys.argv[1:] or RACES]
    sys.exit(not all(results))
