"""The services that `init` finds in a compose file or a CI workflow."""

import tomllib
from types import SimpleNamespace

import pytest

from truegreen.config.gates import GateTable
from truegreen.config.workspace.tables import PackageTable, Workspace
from truegreen.git.git import Git
from truegreen.git.tree import Tree
from truegreen.runners.detection.gates import Detected
from truegreen.setup.services.proposal import propose_services
from truegreen.setup.services.recipes import Recipe

GATES = {
    "api": GateTable(runner="pytest", dir="api"),
    "web": GateTable(runner="vitest", dir="web"),
    "lint": GateTable(run="ruff check", dir="api"),
}
MANIFESTS = {
    "api/pyproject.toml": 'project.dependencies = ["psycopg[binary]>=3"]',
    "web/package.json": '{"dependencies": {"ioredis": "5", "pg-like": "1"}}',
}
COMPOSE = """\ufeff
services:\r
  proxy: {image: "traefik:3", ports: ["80:80"]}
  app: {build: ., image: redis}
  db:
    image: postgres:${PG:-17}-alpine
    environment: ["POSTGRES_USER=${DB_USER:?}", "POSTGRES_DB=it's; mine"]
  mail: {image: axllent/mailpit, ports: ["8025:8025"], environment: {KEY: "${SECRET}", TEXT: "a\\nb"}}
"""
WORKFLOW = """
jobs:
  test:
    services:
      cache: {image: "redis:7", ports: ["6380:6379"]}
      pg: {image: "postgres:${{ matrix.pg }}", ports: [5432]}
    steps:
      - run: npm test
        env: {REDIS_URL: "redis://cache:6380/0", TOKEN: "${{ secrets.TOKEN }}"}
"""


def proposed(project, monkeypatch, files, *, is_installed=True, workspace=None):
    monkeypatch.setattr(Recipe, "is_installed", is_installed)
    project.stage({**MANIFESTS, **files})
    tree = Tree(Git(project.root, project.env), project.git("write-tree"))
    services, detected = propose_services(tree, Detected(GATES, {}, {}, workspace=workspace))
    return SimpleNamespace(services=services, gates=detected.gates, workspace=detected.workspace)


def test_compose_with_its_override_and_its_variables(project, monkeypatch):
    override = "services:\n  db:\n    ports: !override\n      - 127.0.0.1:5433:5432"
    files = {"compose.yml": COMPOSE, "compose.override.yml": override, ".env": 'DB_USER="shop"\r\n'}
    found = proposed(project, monkeypatch, files)
    db, mail = found.services.values()
    assert db.service.set_env == {"PGHOST": "localhost", "PGPORT": "5433", "PGUSER": "shop"}
    assert db.service.setup == """createdb -- 'it'"'"'s; mine'"""
    assert (mail.service.image, mail.service.port, mail.service.set_env) == ("axllent/mailpit", 1025, {})
    assert {name: gate.services for name, gate in found.gates.items()} == {"api": ("db",), "web": (), "lint": ()}


def test_a_workflow_goes_before_compose_and_gives_its_url(project, monkeypatch):
    found = proposed(project, monkeypatch, {".github/workflows/ci.yml": WORKFLOW, "compose.yml": COMPOSE})
    assert {name: one.service.port for name, one in found.services.items()} == {"cache": 6380, "pg": 5432, "mail": 1025}
    assert found.gates["web"].services == ("cache",)
    assert found.gates["web"].set_env == {"REDIS_URL": "redis://localhost:6380/0"}


@pytest.mark.parametrize(("skip", "services"), [(("tools",), ("db",)), ((), ())])
def test_a_workspaces_table_gets_it_if_all_of_its_packages_have_a_client(project, monkeypatch, skip, services):
    workspace = Workspace(skip=skip, gates={"unit": PackageTable(runner="pytest")})
    files = {"compose.yml": COMPOSE, "pyproject.toml": "", "tools/pyproject.toml": ""}
    assert proposed(project, monkeypatch, files, workspace=workspace).workspace.gates["unit"].services == services


def test_no_gate_gets_a_server_that_is_not_installed(project, monkeypatch):
    pipeline = "test:\n  services: [{name: 'postgres:17', alias: db}]"
    found = proposed(project, monkeypatch, {".gitlab-ci.yml": pipeline}, is_installed=False)
    assert found.gates == GATES and found.services["db"].lack == "initdb is not installed"


@pytest.mark.parametrize("text", ["[", "- a", "services: 7", "services: {a: null, b: [], c: {ports: {}, image: 7}}"])
def test_a_malformed_file_declares_none(project, monkeypatch, text):
    files = dict.fromkeys(["compose.yml", ".gitlab-ci.yml", ".github/workflows/ci.yml"], text)
    assert proposed(project, monkeypatch, files).services == {}


def test_what_is_commented_out_leaves_a_valid_config(project):
    result = project.commit({"compose.yml": COMPOSE}).truegreen("init")
    assert "The service mail, from compose.yml, is commented out" in result.text
    text = (project.root / "truegreen.toml").read_text()
    assert '# image = "axllent/mailpit"' in text and "mail" not in tomllib.loads(text).get("services", ())
