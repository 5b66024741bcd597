"""A container's set-up runs again when a script that it reaches has changed."""

import json

from truegreen.config.schema import Sandbox
from truegreen.git.repository import Repository
from truegreen.sandbox.containers.setup_inputs import SetupInputs
from truegreen.state.cache import Cache


def test_scripts_are_followed_and_sources_are_not(project, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    scripts = {"postinstall": "npm run make:client", "make:client": "node tools/make.js", "start": "node main.js"}
    reached = {
        "ci/setup.sh": 'sh "$(dirname "$0")/more.sh"',
        "ci/more.sh": "npm ci && sh $ROOT/last.sh",
        "last.sh": "",
        "web/package.json": json.dumps({"main": "main.js", "scripts": scripts}),
        "web/tools/make.js": "require('./write')('api.json')",
        "web/tools/write.js": "",
        "web/api.json": '"main.js"',
    }
    project.commit(reached | {"web/main.js": ""})
    tree = Repository.at(project.root).store.tree(project.git("rev-parse", "HEAD^{tree}"))
    inputs = SetupInputs(Sandbox(setup="sh ./ci/setup.sh"), tree, Cache.shared())
    assert set(filter(inputs.uses, tree.blobs)) == set(reached)
