import pytest

from truegreen.config.gates import GateTable

WHOLE_SCRIPT = {"test": GateTable(run="npm test")}


def package(test, **scripts):
    return {"scripts": {"test": test, **scripts}}


@pytest.mark.parametrize(
    ("manifest", "expected"),
    [
        (
            package("vitest run --pool forks --watch"),
            {"vitest": GateTable(runner="vitest", args=("--pool", "forks"))},
        ),
        (
            package("npm run lint && npm run unit -- -i", lint="eslint .", unit="cross-env TZ=UTC jest --ci"),
            {"jest": GateTable(runner="jest", args=("-i",), set_env={"TZ": "UTC"})},
        ),
        (
            package("node --experimental-vm-modules node_modules/jest/bin/jest.js"),
            {
                "jest": GateTable(
                    runner="jest",
                    command=("node", "--experimental-vm-modules", "node_modules/jest/bin/jest.js"),
                )
            },
        ),
        (
            package("dotenv -e .env -- vitest"),
            {"vitest": GateTable(runner="vitest", command=("dotenv", "-e", ".env", "--", "vitest"))},
        ),
        (package("react-scripts test"), {"jest": GateTable(runner="jest", command=("react-scripts", "test"))}),
        (
            package("c8 -r html node --import tsx --test --test-reporter spec './test/*.?(m)ts'"),
            {"node": GateTable(runner="node", args=("--import", "tsx"), tests=("test/*.{m,}ts",))},
        ),
        (package("tsx --test"), {"node": GateTable(runner="node", command=("tsx",))}),
        (
            package("run-s test:*", **{"test:unit": "borp -c 1", "test:size": "size-limit"}),
            {
                "node": GateTable(runner="node", args=("--test-concurrency=1",), tests=("**/*.test.{js,cjs,mjs}",)),
                "test": GateTable(run="size-limit"),
            },
        ),
        (
            package("jest && jest -c e2e.json"),
            {"jest": GateTable(runner="jest"), "jest-2": GateTable(runner="jest", args=("-c", "e2e.json"))},
        ),
        (package("nyc jasmine"), WHOLE_SCRIPT),
        (package("nyc mocha -r env 'test/**'"), {"mocha": GateTable(runner="mocha", args=("-r", "env", "test/**"))}),
        (package("mocha test/**/*.js"), WHOLE_SCRIPT),
        (package("c8 --check-coverage --lines 100 node --test"), WHOLE_SCRIPT),
        (package("c8 --100 node --test"), WHOLE_SCRIPT),
        (package("c8 node --test && c8 check-coverage"), WHOLE_SCRIPT),
        (package("c8 node --test && c8 report"), {"node": GateTable(runner="node")}),
        (package("c8 node --test") | {"c8": {"check-coverage": True}}, WHOLE_SCRIPT),
        (package("borp --coverage --check-coverage"), WHOLE_SCRIPT),
        (package("node test/a.test.js"), WHOLE_SCRIPT),
        (package("vitest", pretest="tsup"), WHOLE_SCRIPT),
        (package("npm run unit", unit="vitest", preunit="tsup"), WHOLE_SCRIPT),
        (
            package("npm run unit -- -i", unit="jest", postunit="attw"),
            {"jest": GateTable(runner="jest", args=("-i",)), "test": GateTable(run="attw")},
        ),
        (package("run-s 'unit -- -i'", unit="jest"), {"jest": GateTable(runner="jest", args=("-i",))}),
        (package("run-s unit absent", unit="jest"), WHOLE_SCRIPT),
        (package("tsc && node --test dist"), WHOLE_SCRIPT),
        (package("pnpm -r build && vitest"), WHOLE_SCRIPT),
        (package("bunx vitest"), {"vitest": GateTable(runner="vitest")}),
        (package("jest", posttest="attw"), {"jest": GateTable(runner="jest"), "test": GateTable(run="attw")}),
        (package("jest && pnpm -r types"), {"jest": GateTable(runner="jest"), "test": GateTable(run="pnpm -r types")}),
        (package("cd lib && jest"), WHOLE_SCRIPT),
        (package("jest $FLAGS"), WHOLE_SCRIPT),
        (package("node --test | tap-spec"), WHOLE_SCRIPT),
        (package("npm test"), WHOLE_SCRIPT),
        (package('echo "Error: no test specified" && exit 1'), {}),
        ({"devDependencies": {"jest": "30"}}, {"jest": GateTable(runner="jest")}),
        ({"scripts": []}, {}),
        ("{ not json", {}),
    ],
)
def test_a_manifest_becomes_gates(detect, manifest, expected):
    assert detect({"package.json": manifest, "test/a.test.js": ""}) == expected


@pytest.mark.parametrize(
    ("script", "files", "expected"),
    [
        ("c8 node --test", {".c8rc.json": {"check-coverage": True}}, WHOLE_SCRIPT),
        ("c8 node --test", {".c8rc.json": {"check-coverage": False}}, {"node": GateTable(runner="node")}),
        ("borp", {".borp.yaml": "files:\n  - spec/*.js\n"}, {"node": GateTable(runner="node", tests=("spec/*.js",))}),
    ],
)
def test_the_config_of_a_wrapper_is_read(detect, script, files, expected):
    assert detect({"package.json": package(script), "spec/a.js": "", **files}) == expected


def test_a_root_config_covers_only_the_packages_that_it_names(detect):
    files = {
        "package.json": package("vitest"),
        "vitest.config.ts": "export default { test: { projects: ['packages/*'] } }",
        "packages/a/package.json": package("vitest"),
        "packages/b/package.json": package("node --test test/*.js"),
        "apps/my web/package.json": package("vitest"),
        "examples/c/package.json": package("jest"),
        "test/bundler/package.json": package("node check.js"),
        "src/__fixtures__/d/package.json": package("jest"),
    }
    assert detect(files) == {
        "vitest": GateTable(runner="vitest"),
        "vitest-apps-my-web": GateTable(runner="vitest", dir="apps/my web"),
        "node-packages-b": GateTable(runner="node", dir="packages/b", tests=("packages/b/test/*.js",)),
    }


@pytest.mark.parametrize(
    "script",
    ["turbo run test", "pnpm -r test", "npm test --workspaces", "bun run --filter a test", "nx run-many --target=test"],
)
def test_a_root_that_delegates_gives_a_gate_to_each_package(detect, script):
    files = {
        "package.json": package(script),
        "a/package.json": package("jest"),
        "b/package.json": package("ava"),
    }
    assert detect(files | {"tools/x.test.mjs": 'import "node:test"'}) == {
        "jest-a": GateTable(runner="jest", dir="a"),
        "test-b": GateTable(run="npm test", dir="b"),
        "node": GateTable(runner="node", tests=("!a/**", "!b/**")),
    }


@pytest.mark.parametrize(
    ("folder", "script", "has_its_own"),
    [
        (".", "playwright test", False),
        (".", "ava", True),
        ("config", "playwright test --config ./config/playwright.config.js", False),
        ("config", "playwright test -c config", False),
        ("config", "playwright test -c config-2", True),
        ("config", "playwright test", True),
    ],
)
def test_a_playwright_suite_is_run_once(detect, folder, script, has_its_own):
    gates = detect({"package.json": package("./a && npm run e2e", e2e=script), f"{folder}/playwright.config.js": ""})
    assert list(gates.values()) == [
        GateTable(run="npm test"),
        *[GateTable(runner="playwright", dir=folder, stage="full")] * has_its_own,
    ]


def test_a_deno_task_is_read_like_a_script(detect):
    files = {
        "deno.jsonc": '// Tasks.\n{"tasks": {"test": {"command": "deno test -A a_test.ts -- x"}}}',
        "a_test.ts": "",
    }
    assert detect(files) == {"deno": GateTable(runner="deno", args=("-A", "--", "x"), tests=("a_test.ts",))}


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("set -e\nMODE=dev coverage run -m pytest tests/\ncoverage report\n", {"MODE": "dev"}),
        (
            'export A=\'a b\' B=\r\nenv C="c" \\\r\n  ${BIN}pytest "$@"\r\nexport D=late',
            {"A": "a b", "B": "", "C": "c"},
        ),
        ("pip install pytest\n# A=1 pytest\nA=$(cat a) B=${B:-b} C=~/c D=1 pytest", {"D": "1"}),
        ('if [ -n "$1" ]; then\n  export UPDATE=1\nfi\nPLAIN=1\nOTHER=1 mypy\npytest', {}),
        ("DB=a pytest\nDB=b pytest", {}),
    ],
)
def test_pytest_gets_the_variables_that_the_projects_script_surely_gives_it(detect, script, expected):
    files = {"api/setup.py": "", "api/test_a.py": "", "api/scripts/test.sh": script, "api/update.sh": "X=1 pytest"}
    assert detect(files)["pytest-api"].set_env == expected


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"test_a.py": ""}, {"pytest": GateTable(runner="pytest")}),
        ({"pyproject.toml": "", "examples/test_a.py": ""}, {}),
        ({"pytest.ini": "[pytest]\npython_files = check_*.py"}, {"pytest": GateTable(runner="pytest")}),
        (
            {"pyproject.toml": "[tool.pytest]", "a/setup.py": "", "a/test_a.py": ""},
            {"pytest": GateTable(runner="pytest")},
        ),
        (
            {
                "tox.ini": "[pytest]\ntestpaths = tests",
                "tests/test_a.py": "",
                "b/setup.py": "",
                "b/test_b.py": "",
            },
            {"pytest": GateTable(runner="pytest", tests=("!b/**",)), "pytest-b": GateTable(runner="pytest", dir="b")},
        ),
        ({"manage.py": "", "app/tests.py": ""}, {"test": GateTable(run="python3 manage.py test")}),
        (
            {"manage.py": "", "test_a.py": "", "requirements.txt": "pytest-django"},
            {"pytest": GateTable(runner="pytest")},
        ),
    ],
)
def test_python_projects_become_gates(detect, files, expected):
    assert detect(files) == expected


UNITTEST_FILE = "import unittest\nclass A(unittest.TestCase): pass"
PACKAGE = {"tests/__init__.py": "", "tests/test_a.py": UNITTEST_FILE}
DJANGO = {"manage.py": "import django", "app/tests.py": ""}
MANAGE = ("python3", "manage.py", "test")


@pytest.mark.parametrize(
    ("files", "settings"),
    [
        (PACKAGE, {}),
        ({"tests/test_a.py": UNITTEST_FILE}, {"args": ("discover", "-s", "tests")}),
        (
            {"t/a_test.py": "", "Makefile": "test:\n\tpython -W error -m unittest discover -v -s t -p '*_test.py'"},
            {
                "command": ("python3", "-W", "error", "-m", "unittest"),
                "args": ("discover", "-s", "t", "-p", "*_test.py"),
            },
        ),
        (DJANGO, {"command": MANAGE}),
        (
            {**DJANGO, "tox.ini": "[testenv]\nsetenv = A=b\ncommands = coverage run manage.py test app --parallel 4"},
            {"command": MANAGE, "args": ("app",), "set_env": {"A": "b"}},
        ),
        ({**DJANGO, "Makefile": "a:\n\t./manage.py test a\nb:\n\t./manage.py test b"}, {"command": MANAGE}),
        ({**PACKAGE, "runtests.py": "import django"}, {"command": ("python3", "runtests.py")}),
    ],
)
def test_unittest_is_started_as_the_project_starts_it(detect, files, settings):
    assert detect(files) == {"unittest": GateTable(runner="unittest", **settings)}


@pytest.mark.parametrize(
    "more",
    [
        {"tests/test_b.py": "def test_b(): pass"},
        {"tests/b_test.py": UNITTEST_FILE},
        {"tests/apart/test_b.py": UNITTEST_FILE},
        {"tests/conftest.py": ""},
        {"Makefile": "test:\n\tpytest"},
        {"requirements/test.txt": "pytest"},
    ],
)
def test_pytest_stays_where_it_is_named_or_unittest_would_miss_a_test(detect, more):
    assert list(detect({**PACKAGE, **more})) == ["pytest"]


AS_MODULE = ("python3", "-m", "pytest")
TOX = "[testenv]\ndeps =\n    pytest\ncommands =\n    "
WORKFLOW = ".github/workflows/ci.yml"


def pytest_gate(*args, command=("pytest",), **settings):
    return GateTable(runner="pytest", command=command, args=args, **settings)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"tox.ini": TOX + "py.test --basetemp={envtmpdir} -q {posargs:tests}"}, pytest_gate("tests")),
        ({"tox.ini": TOX + "{envpython} -m pytest \\\n  -W error"}, pytest_gate("-W", "error", command=AS_MODULE)),
        ({"tox.ini": TOX + "mypy"}, pytest_gate(command=None)),
        ({"Makefile": "test:\n\tPYTHONPATH=. pytest $(ARGS)"}, pytest_gate(command=AS_MODULE)),
        ({"noxfile.py": 'session.install("pytest")\nsession.run("pytest", "-m", "a b")'}, pytest_gate("-m", "a b")),
        ({WORKFLOW: "- run: pip install pytest\n- run: uv run --frozen pytest -n 2"}, pytest_gate()),
        ({WORKFLOW: "- run: pytest a", "Makefile": "test:\n\tpython -m pytest b"}, pytest_gate()),
        ({"README.md": "Run `pytest -k cart`."}, pytest_gate()),
        ({"README.md": "pytest is used here"}, pytest_gate(command=None)),
        (
            {"tox.ini": TOX + "pytest\nsetenv =\n    SLOW = 1\n    DATA = {toxworkdir}\n    pypy: JIT = 1"},
            pytest_gate(set_env={"SLOW": "1"}),
        ),
        ({"tox.ini": TOX + "pytest --cov app --cov-branch tests --cov-report xml"}, pytest_gate("tests")),
        (
            {WORKFLOW: "- run: pytest --cov app --cov-fail-under 90", "Makefile": "test:\n\tpytest"},
            pytest_gate("--cov", "app", "--cov-fail-under", "90"),
        ),
        (
            {"tox.ini": TOX + "pytest --cov=app", "pyproject.toml": "[tool.coverage]\nreport.fail_under = 90"},
            pytest_gate("--cov=app"),
        ),
        ({"tox.ini": TOX + "coverage run -m pytest\n    coverage report"}, pytest_gate(command=AS_MODULE)),
        (
            {"test.sh": "coverage run --branch -m pytest tests\ncoverage report --include='app/*' --fail-under=90"},
            GateTable(run="coverage run --branch -m pytest tests && coverage report --include='app/*' --fail-under=90"),
        ),
        (
            {"test.sh": "pytest --cov=app\npython -m coverage xml", ".coveragerc": "[report]\nfail_under = 90"},
            GateTable(run="pytest --cov=app && coverage xml"),
        ),
    ],
)
def test_pytest_is_started_as_the_project_starts_it(detect, files, expected):
    assert list(detect({"test_a.py": "", **files}).values()) == [expected]


@pytest.mark.parametrize(
    ("lockfile", "command"), [("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("bun.lock", "bun run test")]
)
def test_a_whole_script_is_run_by_the_workspaces_manager(detect, lockfile, command):
    assert detect({lockfile: "", "a/package.json": package("ava")}) == {"test-a": GateTable(run=command, dir="a")}


RUFF_BY_FILE = ("ruff", "check", "--no-fix", "--force-exclude", "{files}")
RUFF = '[dependency-groups]\r\ndev = ["ruff"]\r\n[tool.ruff]\r\n'


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": package("standard && jest")}, {"standard": "standard"}),
        ({"package.json": package("npm run lint && jest", lint="xo")}, {"xo": "xo"}),
        (
            {"package.json": package("npm run lint && tsc --noEmit && jest", lint="xo", posttest="knip")},
            {"xo": "xo", "types": "tsc --noEmit", "knip": "knip"},
        ),
        ({"a/package.json": package("jest", pretest="xo")}, {"xo-a": "xo"}),
        ({"deno.json": {"tasks": {"test": "deno lint && deno test"}}}, {"deno-lint": "deno lint"}),
        ({"package.json": package("npm run lint && ava", lint="xo")}, {}),
        ({"package.json": package("npm run lint && ava > log", lint="xo")}, {}),
        ({"package.json": package("ava", lint="xo")}, {"xo": "xo"}),
        ({"package.json": package("standard --fix && jest")}, {"standard": "standard"}),
        ({"package.json": package("jest", lint="npm run es", es="eslint --fix .")}, {"lint": "eslint ."}),
        ({"package.json": package("jest", lint="next lint")}, {"lint": "npm run lint"}),
        ({"package.json": package("jest", lint="xo && own-lint")}, {"xo": "xo", "lint": "own-lint"}),
        ({"package.json": package("jest", lint="turbo lint"), "a/package.json": package("", lint="xo --fix")}, {}),
        (
            {"package.json": package("jest", lint="turbo lint"), "a/package.json": package("", lint="xo")},
            {"lint": "npm run lint"},
        ),
        (
            {"package.json": package("jest", typecheck="tsc") | {"devDependencies": {"eslint": ""}}, ".eslintrc": ""},
            {"lint": "eslint .", "types": "tsc"},
        ),
        ({"api/pyproject.toml": RUFF, "api/test_a.py": ""}, {"ruff-api": RUFF_BY_FILE}),
        ({"pyproject.toml": RUFF, "api/pyproject.toml": RUFF, "api/test_a.py": ""}, {"ruff": RUFF_BY_FILE}),
    ],
)
def test_each_linter_that_the_project_runs_is_run_once_and_rewrites_nothing(detect, files, expected):
    assert {name: gate.run for name, gate in detect(files, linters=True).items()} == expected


def test_a_root_script_with_a_threshold_before_the_packages_tests_stays_whole(detect):
    built = package("jest", build="tsc") | {"main": "dist/index.js"}
    gates = detect({"package.json": package("c8 --100 node --test && pnpm -r test"), "a/package.json": built})
    assert gates == WHOLE_SCRIPT | {"jest-a": GateTable(runner="jest", dir="a")}


def test_each_python_linter_is_found_in_a_project_below_the_root(detect):
    manifest = '[project]\ndependencies = ["ruff", "mypy"]\n[tool.ruff]\n[tool.mypy]\nfiles = ["src"]\n'
    assert list(detect({"a/pyproject.toml": manifest, "a/test_a.py": ""}, linters=True)) == ["ruff-a", "mypy-a"]
