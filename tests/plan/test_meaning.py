"""Which edits to a manifest can matter to the tools of a gate."""

import json
import re
from types import SimpleNamespace

import pytest

from tests.runners.gates import runner_gate
from truegreen.config.gates import CommandGate
from truegreen.plan.meaning.comparing import Meanings
from truegreen.plan.meaning.documents import read_jsonc, read_toml

VITEST = runner_gate("vitest")
DENO = runner_gate("deno")
PYTEST = runner_gate("pytest")
TYPES = CommandGate(run="npm run types")
PACKAGE = {
    "name": "p",
    "version": "1.0.0",
    "exports": {"import": "./a.mjs", "default": "./a.js"},
    "scripts": {"types": "tsc --noEmit", "prepare": "npm run codegen", "codegen": "node gen.js", "dev": "vite"},
    "devDependencies": {"ms": "2.1.2"},
}


class Texts:
    """A tree in which the id of each blob is its text."""

    submodules = ()

    def __init__(self, files):
        self.blobs = files
        self.find = files.get

    def read(self, path):
        return self.blobs[path].encode()

    def read_files(self, paths):
        return [(path, self.read(path)) for path in paths]

    def read_blob(self, blob):
        [(_, content)] = self.read_blobs([blob])
        return content

    def read_blobs(self, ids):
        return [(blob, blob.encode()) for blob in ids]


def is_same(gate, path, before, after, others=None, has_records=True, config="truegreen.toml", origins=()):
    tree = Texts({"package.json": json.dumps(PACKAGE), **(others or {}), path: after})
    policy = SimpleNamespace(gates={"unit": gate, "build": CommandGate(run="make")})
    policy.packages = SimpleNamespace(origins=origins)
    context = SimpleNamespace(tree=tree, policy=policy, config_path=config)
    resolved = SimpleNamespace(name="unit", config=gate, context=context)
    return Meanings(resolved, has_records=has_records).are_same(path, before, after)


def package_is_same(gate, edit, **options):
    return is_same(gate, "package.json", json.dumps(PACKAGE), json.dumps(PACKAGE | edit, indent=2), **options)


def scripts(**more):
    return {"scripts": PACKAGE["scripts"] | more}


@pytest.mark.parametrize(
    ("edit", "same_for"),
    [
        ({}, "vitest deno tsc"),
        ({"version": "2.0.0-rc.1", "description": "New", "prettier": {"semi": False}}, "vitest deno tsc"),
        (scripts(dev="vite --open", docs="typedoc"), "vitest deno tsc"),
        (scripts(types="tsc --noEmit --strict"), "vitest deno"),
        (scripts(pretypes="tsc -p other"), "vitest deno"),
        ({"devDependencies": {"ms": "2.1.3"}}, "vitest"),
        ({"version": "01.0"}, ""),
        ({"name": "q"}, ""),
        ({"type": "module"}, ""),
        ({"unheard-of": 1}, ""),
        ({"peerDependencies": {"ms": "*"}}, ""),
        ({"exports": {"default": "./a.js", "import": "./a.mjs"}}, ""),
        (scripts(postinstall="patch-package"), ""),
        (scripts(codegen="node other.js"), ""),
    ],
)
def test_the_fields_of_package_json(edit, same_for):
    gates = {"vitest": VITEST, "deno": DENO, "tsc": TYPES}
    assert [name for name, gate in gates.items() if package_is_same(gate, edit)] == same_for.split()


@pytest.mark.parametrize(
    "text", ['{"type": 1,}', '\ufeff{"type": 1}', '{"type": 2, "type": 1}', '{"type": true}', '{"type": 1, "np": NaN}']
)
def test_a_text_that_a_tool_may_refuse_or_read_otherwise_counts(text):
    assert is_same(VITEST, "package.json", '{"type": 1}', '{ "type": 1, "np": 0 }')
    assert not is_same(VITEST, "package.json", '{"type": 1}', text)


@pytest.mark.parametrize(
    ("gate", "is_known"),
    [
        (runner_gate("jest", command=("node", "--experimental-vm-modules", "node_modules/jest/bin/jest.js")), True),
        (runner_gate("vitest", command=("vitest", "--run")), True),
        (runner_gate("pytest", command=("python3", "-m", "pytest")), True),
        (CommandGate(run="npx tsc -p a && tsc -p b"), True),
        (runner_gate("vitest", command=("npm", "test", "--")), False),
        (runner_gate("vitest", command=("npx", "vitest")), False),
        (runner_gate("jest", command=("./scripts/jest.sh",)), False),
        (runner_gate("node", command=("node", "--run", "test")), False),
        (runner_gate("deno", command=("deno", "task", "test")), False),
        (runner_gate("playwright"), False),
        (CommandGate(run="tsc", outputs=("dist",)), False),
        (CommandGate(run="tsc && prettier --check ."), False),
        (CommandGate(run="tsc | tee log"), False),
        (CommandGate(run="./tsc"), False),
    ],
)
def test_only_known_tools_are_spoken_for(gate, is_known):
    assert package_is_same(gate, {"version": "1.0.1"}) == is_known


def test_a_version_counts_where_a_resolver_goes_by_it():
    bump = {"version": "2.0.0"}
    sibling = {"b/package.json": '{"dependencies": {"p": "^1.0.0"}}'}
    assert package_is_same(VITEST, bump, others=sibling)
    assert not package_is_same(TYPES, bump, others=sibling)
    assert not package_is_same(DENO, bump, others=sibling)
    assert not package_is_same(DENO, bump, others={"a.ts": 'import "npm:p@1";'})


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"pnpm-lock.yaml": "p:\n  specifier: ^1.0.0\n  version: link:../p"}, True),
        ({"pnpm-lock.yaml": "p@0.9.0:"}, True),
        ({"pnpm-lock.yaml": "p@1.0.0:"}, False),
        ({"pnpm-lock.yaml": "p@2.0.0:"}, False),
        ({"pnpm-lock.yaml": "", "copy/package.json": '{"name": "p"}'}, False),
        ({"bun.lockb": ""}, False),
    ],
)
def test_to_tsc_a_version_counts_only_if_a_second_package_may_have_it(others, expected):
    sibling = {"b/package.json": '{"dependencies": {"p": "^1.0.0"}}'}
    assert package_is_same(TYPES, {"version": "2.0.0"}, others=sibling | others) == expected


def test_each_field_is_a_type_once_a_module_imports_the_manifest():
    importer = {"a.ts": 'import manifest from "./package.json";'}
    assert package_is_same(TYPES, {"version": "2.0.0"}, others=importer)
    assert not package_is_same(TYPES, scripts(docs="typedoc"), others=importer)


def test_without_records_nothing_tells_who_uses_a_package_or_checks_types():
    assert package_is_same(VITEST, {"version": "2.0.0"}, has_records=False)
    assert not package_is_same(VITEST, {"devDependencies": {}}, has_records=False)
    checks = '{"compilerOptions": {"noUnusedLocals": true}}'
    assert not is_same(VITEST, "tsconfig.json", "{}", checks, has_records=False)


@pytest.mark.parametrize(
    ("after", "same_for"),
    [
        ('// Why\n{"compilerOptions": {"jsx": "react", /* so */},}', [VITEST, DENO]),
        ('{"compilerOptions": {"jsx": "react", "noUnusedLocals": true}}', [VITEST]),
        ('{"compilerOptions": {"jsx": "react", "strict": true}}', []),
        ('{"compilerOptions": {"jsx": "react"}, "include": ["src"]}', []),
    ],
)
def test_the_options_of_a_tsconfig(after, same_for):
    before = '{"compilerOptions": {"jsx": "react"}}'
    assert [gate for gate in (VITEST, DENO) if is_same(gate, "tsconfig.app.json", before, after)] == same_for


@pytest.mark.parametrize(
    ("more", "same_for"),
    [
        ('version = "2"  # New\n[tool.ruff]\nline-length = 100', "pytest mypy"),
        ("[tool.mypy]\nstrict = true", "pytest"),
        ('dependencies = ["rich"]', "pytest"),
        ('readme = "README.md"\n[build-system]\nrequires = ["flit_core"]', "pytest"),
        ('[tool.pytest.ini_options]\naddopts = "-x"', ""),
        ("[tool.coverage.report]\nfail_under = 90", ""),
        ('[project.entry-points.pytest11]\nown = "own"', ""),
        ("[tool.ruff]\n[tool.ruff]", ""),
    ],
)
def test_the_tables_of_pyproject(more, same_for):
    before = '[project]\nname = "p"\n'
    gates = {"pytest": PYTEST, "mypy": CommandGate(run="mypy"), "ruff": CommandGate(run="ruff check")}
    found = [name for name, gate in gates.items() if is_same(gate, "pyproject.toml", before, before + more)]
    assert found == same_for.split()


@pytest.mark.parametrize(
    ("more", "same"),
    [
        ('[rules.a]\nin = ["src/**"]\n[gates.lint]\nrun = "eslint"', True),
        ('[gates.unit.set_env]\nA = "1"', False),
        ('[gates.build.set_env]\nA = "1"', False),
        ('[select]\nshared = ["data/**"]', False),
        ('[sandbox]\nenv = ["A"]', False),
    ],
)
def test_the_parts_of_the_policy(more, same):
    before = '[gates.unit]\nrunner = "node"\nneeds = ["build"]\n[gates.build]\nrun = "make"\n'
    assert is_same(runner_gate("node", needs=("build",)), "truegreen.toml", before, before + more) == same
    before, more = (re.sub(r"(?m)^\[", "[tool.truegreen.", text) for text in (before, more))
    gate = runner_gate("pytest", needs=("build",))
    assert is_same(gate, "pyproject.toml", before, before + more, config="pyproject.toml") == same


def test_the_scripts_count_for_a_gate_that_was_detected_from_them():
    edit = scripts(test="TZ=UTC vitest")
    assert package_is_same(VITEST, edit, config=None)
    assert not package_is_same(VITEST, edit, config=None, has_records=False)
    assert not package_is_same(CommandGate(run="tsc"), edit, config=None)
    assert not package_is_same(VITEST, edit, origins=["unit"], has_records=False)
    assert package_is_same(VITEST, edit, has_records=False)


def test_a_catalog_is_a_list_of_dependencies():
    before = "packages: [a]\ncatalog: {ms: 2.1.2}"
    assert is_same(VITEST, "pnpm-workspace.yaml", before, before.replace("2.1.2", "2.1.3"))
    assert not is_same(VITEST, "pnpm-workspace.yaml", before, before.replace("[a]", "[b]"))


def test_comments_are_told_from_strings():
    assert read_jsonc(b'{"a": "//b/*", /* "c": 1, */ "d": ["*/,]",],}') == {"a": "//b/*", "d": ["*/,]"]}
    with pytest.raises(ValueError, match="Expecting"):
        read_jsonc(b"{,}")


@pytest.mark.parametrize("text", ["a = {b = 1,}", "a = {\nb = 1}", r'a = "\e"', "a = 10:30"])
def test_toml_that_an_older_python_refuses_counts(monkeypatch, text):
    assert read_toml(b'a = {b = [\n1,\n], c = "{,}\\\\e"}  # {\nd = 10:30:00')["a"]["b"] == [1]
    monkeypatch.setattr("truegreen.plan.meaning.documents.parse_toml", lambda _: {})
    with pytest.raises(ValueError, match=r"TOML 1\.1"):
        read_toml(text.encode())
