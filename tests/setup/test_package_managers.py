"""`init` writes commands for the package manager that `ci` installs."""

import json

import pytest

from truegreen.config.gates import CommandGate
from truegreen.config.schema import Sandbox
from truegreen.git.capture import Snapshot
from truegreen.runners.detection.gates import detect_gates
from truegreen.sandbox.toolsets import HostToolsets
from truegreen.setup.workflow import javascript
from truegreen.setup.workflow.parts import HostGate
from truegreen.state.cache import Cache

NPM, PNPM, YARN = {"package-lock.json": "{}"}, {"pnpm-lock.yaml": ""}, {"yarn.lock": ""}


def root(**fields):
    return {"package.json": json.dumps({"workspaces": ["app"], **fields})}


@pytest.mark.parametrize(
    ("files", "command", "install"),
    [
        ({}, "npm run test", "npm install"),
        ({"npm-shrinkwrap.json": "{}"}, "npm run test", "npm ci"),
        ({"bun.lockb": ""}, "bun run test", "bun install --frozen-lockfile"),
        (root(packageManager="pnpm@9.1.0"), "pnpm run test", "pnpm install"),
        (root(packageManager="yarn@1.22.22") | NPM, "yarn run test", "yarn install"),
        (root(packageManager="npm@10.0.0") | NPM | PNPM, "npm run test", "npm ci"),
        (root(packageManager="pnpm@9.1.0") | {"deno.json": "{}"}, "pnpm run test", "pnpm install"),
        ({"pnpm-workspace.yaml": ""}, "pnpm run test", "pnpm install"),
        (NPM | PNPM, "pnpm run test", "pnpm install --frozen-lockfile"),
        (NPM | YARN, "yarn run test", "yarn install --frozen-lockfile"),
        (NPM | YARN | {"node_modules/.package-lock.json": "{}"}, "npm run test", "npm ci"),
        (PNPM | {"app/package-lock.json": "{}"}, "npm run test", "npm ci"),
    ],
)
def test_init_and_ci_agree(project, monkeypatch, files, command, install):
    app = {"app/package.json": '{"scripts": {"test": "ava"}}', ".gitignore": "node_modules"}
    project.write(root() | app | files)
    monkeypatch.chdir(project.root)
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    monkeypatch.setattr(javascript, "version_here", lambda program, folder: None)
    snapshot = Snapshot()
    assert detect_gates(snapshot.repository, snapshot.tree).workspace.gates["test"].run == command

    gate = CommandGate(run=command, dir="app")
    toolset = HostToolsets(snapshot.repository, snapshot.tree, Sandbox(), Cache.shared()).for_gate(gate)
    *_, step = javascript.javascript_steps([HostGate(gate, toolset)], snapshot.tree, project.root)
    assert step["run"].splitlines()[-1] == install
