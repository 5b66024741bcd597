"""A change that takes the project's linter command beyond its gate is named, with the remedy."""

import json

import pytest

CONFIG = """
[gates.lint]
run = ["ruff", "check", "--no-fix", "--force-exclude", "{files}"]
each = ["src/**/{*.py,*.pyi,*.ipynb,pyproject.toml}"]
"""


def scripts(line, **more):
    return {"package.json": json.dumps({"scripts": {"lint": line}, **more})}


def hints(project, config, change):
    project.configure(config).commit({"src/a.py": "", "bin/b.py": "", **scripts("ruff check src")})
    found = project.stage(change).plan().json["diagnostics"]
    return [one["hint"] for one in found if one["id"] == "gate-outdated"]


@pytest.mark.parametrize(
    ("change", "remedy"),
    [
        (scripts("ruff check src bin"), '"bin/**/{*.py,'),
        (scripts("ruff check --select=ALL src"), '"--select=ALL"'),
        ({"ruff.toml": "extend-include = ['src/tool']"}, 'run = "ruff check --no-fix src", and remove `each`'),
    ],
)
def test_it_gives_the_new_values(project, change, remedy):
    [hint] = hints(project, CONFIG, change)
    assert remedy in hint


def test_another_edit_to_the_manifest_gives_none(project):
    assert hints(project, CONFIG, scripts("ruff check src", version="2.0.0")) == []


def test_a_gate_that_its_author_has_narrowed_gives_none(project):
    assert hints(project, CONFIG.replace("src/**/", "src/"), scripts("ruff check src bin")) == []
