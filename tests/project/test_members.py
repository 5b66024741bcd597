"""A workspace's packages are those that its package manager would find."""

import json

import pytest

from truegreen.git.capture import Index
from truegreen.git.repository import Repository
from truegreen.model.verdict import Refusal
from truegreen.project.detection.member_reading import read_members

FOLDERS = ("packages/a", "packages/a/fixture", "packages/b", "packages/private", "docs", "other")


def members(project, monkeypatch, files, roots=(".",)):
    project.stage({path: json.dumps(text) if isinstance(text, dict) else text for path, text in files.items()})
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    monkeypatch.chdir(project.root)
    return {one.folder: one for one in read_members(Index(Repository.discover()).staged_tree(), roots)}


@pytest.mark.parametrize(
    "globs",
    [["packages/*", "./docs/", "!packages/private"], ["packages/**", "docs/**", "!**/fixture/**", "!**/private"]],
)
def test_the_packages_are_those_that_pnpm_lists(project, monkeypatch, globs):
    files = {f"{folder}/package.json": {"name": folder.replace("/", "-")} for folder in FOLDERS}
    listing = f"\ufeffpackages: {json.dumps(globs)}\r\n"
    found = members(project, monkeypatch, {**files, "package.json": {}, "pnpm-workspace.yaml": listing})
    listed = json.loads(project.run("pnpm", "list", "--recursive", "--json", "--depth=-1").out)
    assert sorted(one.name for one in found.values()) == sorted(one["name"] for one in listed if "name" in one)
    assert list(found) == ["docs", "packages/a", "packages/b"]


@pytest.mark.parametrize("workspaces", [["p/*"], {"packages": ["p/*"]}])
def test_dependencies_count_by_name_alias_and_path(project, monkeypatch, workspaces):
    app = {
        "dependencies": {"a": "^1", "alias": "workspace:@x/b@*", "left-pad": "1"},
        "devDependencies": {"near": "file:../c"},
        "scripts": {"pretest": "tsc", "test": "npm run unit", "unit": "vitest run", "odd": "a | b"},
    }
    files = {"p/a": {"name": "a"}, "p/b": {"name": "@x/b"}, "p/c": {}, "p/app": app, ".": {"workspaces": workspaces}}
    files = {f"web/{folder}/package.json": manifest for folder, manifest in files.items()}
    found = members(project, monkeypatch, files, ["web"])
    assert found["web/p/app"].uses == ("web/p/a", "web/p/b", "web/p/c")
    assert found["web/p/app"].requires == ("web/p/a", "web/p/b")
    assert found["web/p/app"].scripts["test"] == "tsc && vitest run"
    assert found["web/p/app"].scripts["odd"] == "a | b"


def test_a_uv_workspace(project, monkeypatch):
    files = {
        "pyproject.toml": '[tool.uv.workspace]\nmembers = ["libs/*"]\nexclude = ["libs/old"]',
        "libs/core/pyproject.toml": '[project]\nname = "My.Core"',
        "libs/api/pyproject.toml": '[project]\nname = "api"\ndependencies = ["my-core>=1", "click"]',
        "libs/old/pyproject.toml": '[project]\nname = "old"',
    }
    found = members(project, monkeypatch, files)
    assert {folder: one.uses for folder, one in found.items()} == {"libs/api": ("libs/core",), "libs/core": ()}


def test_a_list_that_cannot_be_read_is_not_taken_for_an_empty_one(project, monkeypatch):
    with pytest.raises(Refusal, match="cannot be read"):
        members(project, monkeypatch, {"pnpm-workspace.yaml": "packages: [a"})
