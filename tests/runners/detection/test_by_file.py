"""Linters and formatters get gates by file, which agree with the project's whole command."""

import pytest

from tests.runners.detection.test_proposals import package
from truegreen.config.globs import matching
from truegreen.runners.detection.proposals import find_proposals

SOURCES = {"src/a.js": "", "src/b.ts": "", "src/c.py": "", "docs/d.py": "", "docs/e.md": ""}
FLAT = {"eslint.config.js": "import js from '@eslint/js'; export default [{ files: ['**/*.{ts,tsx}'] }]"}


@pytest.fixture
def gate_of(detect):
    def run(line, files):
        (gate,) = detect({**SOURCES, **files, "package.json": {"scripts": {"lint": line}}}, linters=True).values()
        return gate

    return run


def test_a_gate_has_the_checking_and_the_mending_form(gate_of):
    gate = gate_of("A=1 eslint --cache --fix -f json --max-warnings 0 src", FLAT)
    assert gate.run == ("eslint", "--no-warn-ignored", "--max-warnings=0", "{files}")
    assert gate.fix == ("eslint", "--fix", "--no-warn-ignored", "--max-warnings=0", "{files}")
    assert (gate.set_env, gate.self_contained) == ({"A": "1"}, False)


@pytest.mark.parametrize(
    ("line", "files", "each"),
    [
        ("eslint", FLAT, ("**",)),
        ("eslint src later", FLAT, ("{src/**,later,later/**}",)),
        ("eslint src docs", FLAT, ("src/**", "docs/**")),
        ("eslint --ext .js,.ts src", {".eslintrc": "extends: a"}, ("src/**/*.{js,ts}",)),
        ("eslint .", {".eslintrc": "rules: {}"}, ("**/*.js",)),
        ("eslint 'src/*.ts'", {".eslintrc": "extends: a"}, ("src/*.ts",)),
        ("prettier -c . '!docs'", {}, ("**", "!docs/**")),
        ("prettier -l './**/*.(js|md)'", {}, ("**/*.{js,md}",)),
        ("biome ci src", {}, ("src/**",)),
        (
            "black --check .",
            {"pyproject.toml": "[tool.black]\nextend-exclude = '^/docs/'"},
            ("**/*.{py,pyi,ipynb}", "!docs/**"),
        ),
        # Only the whole command gives these verdicts.
        ("eslint .", {".eslintrc": "extends: a"}, None),
        ("eslint . --max-warnings 3", FLAT, None),
        ("eslint . --max-warnings 0", {".eslintrc": "rules: {}"}, None),
        ("eslint . --some-new-option", FLAT, None),
        ("eslint src/**/*.js", FLAT, None),
        ("eslint ../src", FLAT, None),
        ("ruff check .", {"ruff.toml": "extend-include = ['bin/*']"}, None),
        ("black --check .", {"pyproject.toml": "[tool.black]\ninclude = '.md$'"}, None),
    ],
)
def test_the_files_of_a_command(gate_of, line, files, each):
    gate = gate_of(line, files)
    assert gate.each == each
    assert each or gate.run in (line, "ruff check --no-fix .")


def test_a_release_that_cannot_pass_over_an_ignored_file_runs_whole(detect):
    manifest = package("jest", lint="oxlint") | {"devDependencies": {"oxlint": "^0.9"}}
    assert detect({**SOURCES, "package.json": manifest}, linters=True)["oxlint"].run == "oxlint"


@pytest.mark.parametrize(("config", "expected"), [("semi: false", True), ("plugins: [sort-imports]", False)])
def test_prettier_is_self_contained_unless_it_has_plugins(gate_of, config, expected):
    assert gate_of("prettier --check .", {".prettierrc": config}).self_contained == expected


def test_formatters_come_after_linters_since_fixers_run_in_that_order(detect):
    manifest = package("prettier -c . && eslint && jest")
    assert list(detect({**SOURCES, **FLAT, "package.json": manifest}, linters=True)) == ["lint", "format"]


PRE_COMMIT = """
exclude: ^docs/
repos:
  - repo: a
    hooks:
      - {id: ruff, args: [--fix, --select, I]}
      - {id: black, stages: [manual]}
      - {id: check-yaml}
  - repo: local
    hooks:
      - {id: a, entry: uv run flake8, language: system, types: [python], files: 'c\\.py$'}
      - {id: b, entry: mypy src, language: system, pass_filenames: false}
      - {id: c, entry: ./own, language: system}
"""


def test_pre_commits_hooks_are_taken_over(layout_of):
    files = {**SOURCES, "src/f.py": "", ".pre-commit-config.yaml": PRE_COMMIT}
    found = find_proposals(layout_of(files))
    gates = [(one.gate.run, one.gate.each and matching(one.gate.each, files)) for one in found.proposals]
    assert gates == [
        (("ruff", "check", "--no-fix", "--force-exclude", "--select=I", "{files}"), ["src/c.py", "src/f.py"]),
        (("flake8", "{files}"), ["src/c.py"]),
        ("mypy src", None),
    ]
    assert [one.what for one in found.skipped] == ["check-yaml", "./own (pre-commit)"]


STAGED = '{"*.js": ["npm run es", "prettier -w", "git add"], "docs/*.md": "prettier -w", "*.ts": "own"}'


@pytest.mark.parametrize(
    "config",
    [
        {".lintstagedrc.json": "\ufeff" + STAGED},
        {"lint-staged.config.js": f"/** A type. */\r\nexport default {STAGED};\r\n"},
    ],
)
def test_lint_staged_is_taken_over(layout_of, config):
    scripts = {"scripts": {"es": "eslint --fix"}}
    found = find_proposals(layout_of({**SOURCES, **FLAT, **config, "package.json": scripts}))
    gates = [(one.gate.run[:2], one.gate.each) for one in found.proposals]
    assert gates == [
        (("eslint", "--no-warn-ignored"), ("**/*.js",)),
        (("prettier", "--check"), ("**/*.js", "docs/*.md")),
    ]
    assert [one.what.split()[0] for one in found.skipped] == ["own"]


def test_a_hook_adds_no_gate_for_files_that_the_projects_command_checks(layout_of):
    manifest = {"scripts": {"lint": "prettier -c ."}, "lint-staged": {"*.js": "prettier -w"}}
    found = find_proposals(layout_of({**SOURCES, "package.json": manifest}))
    assert ([one.gate.each for one in found.proposals], found.skipped) == ([("**",)], [])


@pytest.mark.parametrize(
    ("lint", "hook", "stages", "fixes"),
    [
        ("knip", "prettier -w", ["manual"], True),
        ("knip", "prettier -c", ["commit"], False),
        ("prettier -c docs", "prettier -w", ["commit", "manual"], True),
        ("prettier -c .", "prettier -w", ["commit"], True),
        ("", "prettier -w", ["commit"], True),
    ],
)
def test_a_formatter_that_only_rewrote_staged_files_refuses_no_commit(layout_of, lint, hook, stages, fixes):
    manifest = {"scripts": {"lint": lint}, "lint-staged": {"*": hook}}
    found = find_proposals(layout_of({**SOURCES, "package.json": manifest}))
    assert [one.gate.stage for one in found.proposals if one.stem == "format"] == stages
    assert found.hook_fixes == fixes


def test_a_config_that_computes_its_commands_is_named(layout_of):
    found = find_proposals(layout_of({".lintstagedrc.mjs": "export default {'*': () => 'tsc'}"}))
    assert (found.proposals, [one.what for one in found.skipped]) == ([], [".lintstagedrc.mjs"])
