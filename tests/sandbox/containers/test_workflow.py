"""The workflow for gates that run in an image."""

import pytest

from tests.support.actions import load

pytestmark = pytest.mark.root


def test_the_engine_is_this_machines_and_the_host_gets_no_runtime(podman):
    del podman.env["TRUEGREEN_ENGINE"]
    podman.configure('sandbox.image = "localhost/busybox"\ngates.a.run = "true"').write({"package.json": "{}"})
    assert podman.truegreen("ci").code == 0
    workflow = load(podman)
    steps = str(workflow["jobs"]["check"]["steps"])
    assert workflow["env"] == {"TRUEGREEN_ENGINE": "podman"}
    assert ("install --yes podman" in steps, "setup-node" in steps, "npm" in steps) == (True, False, False)
