"""What a team runs becomes a gate, or is named as left out."""

import json
import random
from textwrap import dedent

import pytest

from tests.runners.detection.test_proposals import package
from truegreen.config.gates import GateTable
from truegreen.project.detection.version_files import version_files
from truegreen.runners.detection.package import package_proposals
from truegreen.runners.detection.proposals import command_of, find_proposals, named

CI = ".github/workflows/ci.yml"


def workflow(*steps, on="pull_request", job=""):
    lines = "".join(f"      - {step if ': ' in step else f'run: {step}'}\n" for step in steps)
    return f"on: {on}\njobs:\n  a:\n    {job}\n    steps:\n{lines}"


@pytest.fixture
def outcome(layout_of):
    """Each gate in short, and what is left out."""

    def run(files):
        found = find_proposals(layout_of(files))
        gates = {name: _in_short(one.gate) for name, one in named(found.proposals).items()}
        return gates, [one.what for one in found.skipped]

    return run


def _in_short(gate):
    words = [gate.runner or command_of(gate).replace("'{files}'", "FILES"), *gate.args]
    if gate.stage == "full":
        words.append("(full)")
    return " ".join(words)


JEST = {"jest": "jest"}
NO_EMIT = {"compilerOptions": {"noEmit": True}}


@pytest.mark.parametrize(
    ("scripts", "more", "gates", "left_out"),
    [
        (
            package("tsc -p spec.json && jest"),
            {"spec.json": {"extends": "./base"}, "base.json": NO_EMIT},
            {"types": "tsc -p spec.json", **JEST},
            [],
        ),
        (package("tsc -p spec.json && jest"), {"spec.json": {}, "tsconfig.json": NO_EMIT}, {"test": "npm test"}, []),
        (package("jest", whatever="vue-tsc --noEmit"), {}, {"types": "vue-tsc --noEmit", **JEST}, []),
        (package("jest", build="tsc -b && vite build"), {}, {"types": "tsc -b", **JEST}, []),
        (package("jest", build="tsc", types="tsc --noEmit"), {}, {"types": "tsc --noEmit", **JEST}, ["npm run build"]),
        (package("jest", dev="tsc --watch", clean="tsc -b --clean"), {}, JEST, []),
        (package("jest", typecheck="gen && tsc"), {}, {"typecheck": "npm run typecheck", **JEST}, []),
        (package("jest", format="prettier -w ."), {}, JEST, ["npm run format"]),
        (package("jest", e2e="jest -c e.json", watch="jest -c w.json"), {}, JEST, ["npm run e2e"]),
        (
            package("jest", e2e="jest -c e.json", esm="jest -c m.json", cov="jest --coverage -w 2"),
            {CI: workflow("npm ci", "npm run e2e", "npm run esm", "npm run cov")},
            {**JEST, "jest-e2e": "jest -c e.json (full)", "jest-esm": "jest -c m.json"},
            [],
        ),
        (
            package("jest", db="jest -c db.json"),
            {CI: workflow("npm run db", job="services: {db: {image: postgres}}")},
            JEST,
            ["npm run db"],
        ),
        (
            package("jest") | {"jest": {"coverageThreshold": {}}},
            {CI: workflow("npm test -- --coverage")},
            {"jest": "jest --coverage"},
            [],
        ),
        (package("vitest"), {CI: workflow("npx vitest --project a")}, {"vitest": "vitest"}, []),
        (
            package("vitest --project a"),
            {CI: workflow("npx vitest run")},
            {"vitest": "vitest --project a", "vitest-2": "vitest"},
            [],
        ),
        (package("vitest --coverage run"), {}, {"vitest": "vitest --coverage"}, []),
        (package("jest"), {CI: workflow("docker run a jest")}, JEST, [f"docker run a jest ({CI})"]),
        (package("jest", dist="jest -c d.json"), {CI: workflow("npm run dist")}, JEST, ["npm run dist"]),
        (package("jest", style="xo"), {CI: workflow("npx -p knip knip")}, {"knip": "knip", **JEST}, ["npm run style"]),
        (package("jest && playwright test"), {}, {**JEST, "playwright": "playwright (full)"}, []),
        (
            package("jest"),
            {CI: workflow("playwright test -c e2e/playwright.config.js"), "e2e/playwright.config.js": ""},
            {**JEST, "playwright-e2e": "playwright (full)"},
            [],
        ),
        (
            package("jest") | {"lint-staged": {"*": "make a"}},
            {"Makefile": "a:\n\tknip"},
            {"knip": "knip", **JEST},
            [],
        ),
        (package("jest"), {"site/package.json": {"scripts": {"lint": "xo"}}}, JEST, ["npm run lint in site"]),
        (package("jest"), {CI: workflow("deno test")}, JEST, [f"deno test ({CI})"]),
        (
            package("jest", size="size-limit", lint2="xo"),
            {
                CI: workflow(
                    "npm run size", "./own | tee log", "npm run ${{ matrix.s }}", job="strategy: {matrix: {s: [lint2]}}"
                )
            },
            {"xo": "xo", **JEST},
            ["npm run size", f"./own | tee log ({CI})"],
        ),
        (package("jest"), {CI: workflow("knip", on="{push: {tags: [v*]}}")}, JEST, []),
        (package("jest"), {CI: workflow("{run: knip, continue-on-error: true}")}, JEST, []),
        (
            package("jest"),
            {CI: workflow("uses: ./own"), "own/action.yml": "runs: {steps: [{run: knip}, {uses: ./own}]}"},
            {"knip": "knip", **JEST},
            [],
        ),
        (package("jest"), {CI: workflow("cd web && knip"), "web/a.js": ""}, {"knip-web": "knip", **JEST}, []),
        (
            package("jest"),
            {CI: workflow("{run: knip, working-directory: examples/a}"), "examples/a/a.js": ""},
            JEST,
            ["what CI runs in examples/a"],
        ),
        (package("jest"), {CI: "on: [\n"}, JEST, [f"{CI} ({CI})"]),
        (package("jest"), {".gitlab-ci.yml": "a:\n  script: [npm ci, knip]"}, {"knip": "knip", **JEST}, []),
        ({"scripts": {"test:unit": "jest -c u.json"}}, {}, {"jest": "jest -c u.json"}, []),
        (package("jest"), {"playwright.config.js": ""}, {**JEST, "playwright": "playwright (full)"}, []),
        (package("jest"), {".husky/pre-commit": "truegreen hook run\nnpx knip"}, {"knip": "knip", **JEST}, []),
    ],
)
def test_what_a_package_runs(outcome, scripts, more, gates, left_out):
    assert outcome({"package.json": scripts, **more}) == (gates, left_out)


def test_denos_tasks_are_followed_with_their_dependencies(outcome):
    tasks = {
        "test": {"command": "deno test", "dependencies": ["a"]},
        "a": "deno check m.ts",
        "fmt:check": "deno fmt --check",
    }
    gates, _ = outcome({"deno.json": {"tasks": tasks}})
    assert gates == {"types": "deno check m.ts", "deno-fmt": "deno fmt --check", "deno": "deno"}


@pytest.mark.parametrize(
    ("test", "config", "is_built"),
    [
        ("import '../dist/a.js'", "", True),
        ("require('own/a')", "", True),
        ("require('../')", "", True),
        ("require('../..')", "", False),
        ("import '../index.mjs'", "", True),
        ("require('own/a')", "export default { resolve: { alias } }", False),
        ("import '../src/a.js'; import 'owner'", "", False),
    ],
)
def test_a_package_is_built_first_if_its_tests_import_the_build(detect, test, config, is_built):
    manifest = package("vitest", build="tsup") | {"name": "own", "main": "dist/a.js"}
    files = {"test/a.js": test, "vitest.config.js": config, "index.mjs": "export * from './dist/a.js'"}
    gates = detect({"package.json": manifest, **files})
    assert gates.get("build") == (GateTable(run="npm run build", outputs=("dist/**",)) if is_built else None)


@pytest.mark.parametrize("in_ci", [True, False])
def test_a_second_suite_gets_the_build_that_the_test_script_makes_for_itself(detect, in_ci):
    manifest = package("npm run compile && mocha", compile="rollup", esm="mocha test/*.mjs") | {"main": "dist/a.js"}
    files = {"package.json": manifest, "test/a.mjs": "import '../dist/a.js'"}
    gates = detect(files | ({CI: workflow("npm run esm")} if in_ci else {}))
    assert gates.get("build") == (GateTable(run="npm run compile", outputs=("dist/**",)) if in_ci else None)


@pytest.mark.parametrize(
    ("arguments", "config", "expected"),
    [
        ("", {}, "--extend-exclude=.venv,venv"),
        (". --select E9", {"venv/own.py": ""}, "--extend-exclude=.venv . --select E9"),
        ("", {".flake8": "[flake8]\r\nextend-exclude = a,\r\n  b/c\r\n"}, "--extend-exclude=a,b/c,.venv,venv"),
        ("", {"pyproject.toml": '[tool.flake8]\nextend_exclude = ["a"]'}, "--extend-exclude=a,.venv,venv"),
        ("--extend-exclude a", {}, "--extend-exclude a"),
        ("src/", {}, "src/"),
    ],
)
def test_flake8_is_kept_out_of_the_environment(detect, arguments, config, expected):
    gates = detect({CI: workflow(f"flake8 {arguments}"), "src/a.py": "", **config}, linters=True)
    assert gates["flake8"].run == f"flake8 {expected}"


def test_an_environment_for_work_in_progress_is_not_required_by_its_last_word(layout_of):
    tox = "[tox]\nenvlist = docs\n[testenv:docs]\ncommands = build\n[testenv:watch-docs]\ncommands = serve"
    assert [one.what for one in find_proposals(layout_of({"tox.ini": tox})).skipped] == ["build (tox -e docs)"]


@pytest.mark.parametrize("threshold", ["report.fail_under = 76", ""])
def test_a_threshold_that_the_gate_does_not_keep_is_named(layout_of, threshold):
    tox = """[env_run_base]
    commands = [
      ["pytest", { replace = "posargs", default = ["--cov"] }],
      { replace = "posargs", default = [["diff-cover", "a"]] },
    ]"""
    files = {"tox.toml": tox, "pyproject.toml": f"[tool.coverage]\n{threshold}", "test_a.py": ""}
    named = [one.what for one in find_proposals(layout_of(files)).skipped]
    assert named == ["pytest --cov (tox)"] * bool(threshold) + ["diff-cover a (tox)"]


NOX = """
    import nox
    PATHS = ["src", "tests"]
    nox.options.sessions = ["a"]
    @nox.session
    def a(session):
        session.run("mypy", *PATHS, *session.posargs)
        session.run("flake8", where())
    @nox.session(python="3.12")
    def b(session):
        session.run("pylint", "src")
"""
MYPY = {"mypy": "mypy src tests"}


@pytest.mark.parametrize(
    ("files", "gates", "left_out"),
    [
        (
            {
                "tox.ini": "[tox]\nenvlist = py3{1,2}-a\n[testenv]\ncommands =\n  a: mypy {posargs:src tests}"
                "\n  b: pylint x"
            },
            MYPY,
            ["pylint x (tox -e b)"],
        ),
        ({"tox.ini": "[testenv:a]\ncommands = mypy src tests", CI: workflow("tox -e a")}, MYPY, []),
        ({"tox.ini": "[testenv:mypy]\ncommands = mypy {envtmpdir}"}, {}, ["mypy ${envtmpdir} (tox -e mypy)"]),
        (
            {"tox.toml": 'env_list = ["a"]\n[env.a]\ncommands = [["mypy", {default = ["src", "tests"]}], ["own"]]'},
            MYPY,
            ["own (tox -e a)"],
        ),
        ({"noxfile.py": dedent(NOX)}, MYPY, ["pylint src (nox -s b)", "flake8 '${...}' (nox -s a)"]),
        ({"Makefile": "P := src tests\r\na: b\r\nb:\r\n\t@uv run mypy $(P)\r\n", CI: workflow("make a")}, MYPY, []),
        ({"justfile": "P := 'src tests'\ntypes:\n    mypy {{ P }}"}, MYPY, []),
        (
            {"pyproject.toml": '[tool.poe.tasks]\na = ["b"]\nb = "mypy src tests"', CI: workflow("uv run poe a")},
            MYPY,
            [],
        ),
        ({"scripts/check": '#!/bin/sh\nP="src tests"\nset -x\npython -m mypy $P\n'}, MYPY, []),
        ({CI: workflow("uses: psf/black@stable")}, {"black": "black --check FILES"}, []),
        ({"tox.ini": "[testenv]\nchangedir = a\ncommands =\n  pytest\n  mypy ."}, {}, ["mypy . (tox) in a"]),
        ({CI: workflow("flake8 --exit-zero")}, {}, [f"flake8 --exit-zero ({CI})"]),
        ({CI: workflow("pytest", "pytest -m slow")}, {}, [f"pytest -m slow ({CI})"]),
    ],
)
def test_what_a_python_project_runs(outcome, files, gates, left_out):
    assert outcome({"test_a.py": "", **files}) == ({**gates, "pytest": "pytest"}, left_out)


def test_a_threshold_on_the_coverage_of_several_environments_is_named_and_not_taken(outcome):
    tox = (
        "[tox]\nenvlist = a, b, all\n[testenv]\ncommands = coverage run -m pytest\n"
        "[testenv:all]\ncommands =\n  coverage combine\n  coverage report --fail-under=100"
    )
    left_out = ["coverage report --fail-under=100 (tox -e all)"]
    assert outcome({"test_a.py": "", "tox.ini": tox}) == ({"pytest": "pytest"}, left_out)


def test_pytest_gets_the_variables_of_tox_in_toml(detect):
    tox = (
        '[env_run_base]\ncommands = [["pytest"]]\nset_env = {A = "b", C = "{work_dir}", PYTHONPATH = "{tox_root}{/}d"}'
    )
    assert detect({"test_a.py": "", "tox.toml": tox})["pytest"].set_env == {"A": "b", "PYTHONPATH": "./d"}


def test_the_stated_scripts_of_a_package_get_gates_for_all_that_they_do(layout_of):
    scripts = {"lib": "xo && vitest && attw", "other": "knip", "pack": "publint"}
    found = package_proposals(layout_of({"a/package.json": {"scripts": scripts}}), "a", ["lib", "pack", "absent"])
    assert [(one.stem, _in_short(one.gate), one.gate.dir) for one in found.proposals] == [
        ("xo", "xo", "a"),
        ("vitest", "vitest", "a"),
        ("lib", "attw", "a"),
        ("pack", "npm run pack", "a"),
    ]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": '[tool.hatch]\nbuild.hooks.vcs.version-file = "src/a/v.py"'}, ["src/a/v.py"]),
        ({"pyproject.toml": '[tool.pdm.version]\nwrite_to = "a/v.py"'}, ["src/a/v.py"]),
        ({"src/setup.py": 'setup(use_scm_version={"write_to": "a/v.py"})'}, ["src/a/v.py"]),
        ({"pyproject.toml": '[tool.setuptools_scm]\nversion_file = "src/a/__init__.py"'}, []),
        ({"pyproject.toml": '[tool.setuptools_scm]\nversion_file = "../v.py"'}, []),
    ],
)
def test_the_files_that_a_build_backend_writes(layout_of, files, expected):
    assert list(version_files(layout_of({"src/a/__init__.py": "", **files}))) == expected


@pytest.mark.parametrize("seed", range(10))
def test_each_command_that_ci_reaches_is_run_by_a_gate_or_named(layout_of, seed):
    """Every command has a mark of its own, and the scripts call each other in random ways."""
    choose = random.Random(seed).choice
    programs = ["knip", "tsc --noEmit -p", "tsc -p", "xo --fix", "jest -c", "own", "own 2>log"]
    scripts = {}
    reached = {}
    for number in range(8):
        name = f"{choose(['lint', 'test', 'build', 'check'])}:{number}"
        marks = [f"mark{number}{part}" for part in choose(["a", "ab"])]
        commands = [f"{choose(programs)} {mark}" for mark in marks]
        reached[name] = {mark: {name} for mark in marks}
        if scripts and choose([True, False]):
            inner = choose(list(scripts))
            commands.insert(choose([0, 1]), f"{choose(['npm run', 'run-s'])} {inner}")
            reached[name] |= {mark: {name, *way} for mark, way in reached[inner].items()}
        scripts[name] = " && ".join(commands)
    layout = layout_of({"package.json": {"scripts": scripts}, CI: workflow(*[f"npm run {name}" for name in scripts])})
    found = find_proposals(layout)
    told = " ".join([*[_in_short(one.gate) for one in found.proposals], *[one.what for one in found.skipped]])
    for name in scripts:
        for mark, way in reached[name].items():
            callers = [other for other in scripts if mark in reached[other]]
            assert mark in told or any(script in told for script in [*way, *callers]), scripts


KEYS = "on jobs steps run uses with strategy matrix include defaults working-directory repos hooks id args files"
LEAVES = [None, True, 1, "", "push", "ruff", "knip '", "./", "(", "${{ matrix.run }}", "*.js", "cd"]


@pytest.mark.parametrize("seed", range(2))
def test_a_config_with_values_of_any_type_is_survived(layout_of, seed):
    rng = random.Random(seed)

    def anything(depth=0):
        if depth > 2 or rng.random() < 0.4:
            return rng.choice(LEAVES)
        if rng.random() < 0.5:
            return [anything(depth + 1) for _ in range(2)]
        return table(depth + 1)

    def table(depth=0):
        return {key: anything(depth) for key in rng.sample(KEYS.split(), 6)}

    jobs = {str(number): table() | {"steps": [table() for _ in range(3)]} for number in range(5)}
    files = {
        "package.json": package("jest") | {"lint-staged": table()},
        CI: json.dumps({"on": "push", "jobs": jobs}),
        ".travis.yml": json.dumps(table()),
        ".pre-commit-config.yaml": json.dumps({"repos": [{"hooks": [table() | {"id": "ruff"} for _ in range(6)]}]}),
    }
    assert named(find_proposals(layout_of(files)).proposals)["jest"].gate == GateTable(runner="jest")
