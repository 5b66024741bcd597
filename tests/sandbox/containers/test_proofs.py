"""The self-test and guard contracts, in a container."""

import pytest

from tests.features.guards.test_adapters import BAND, JS

pytestmark = pytest.mark.root


def test_the_self_test_runs_in_the_image_that_the_config_builds(podman):
    podman.write({"Dockerfile": "FROM localhost/busybox\n"}).configure('[sandbox]\ndockerfile = "Dockerfile"\n')
    result = podman.commit().truegreen("doctor", "--self-test")
    assert (result.code, result.out.count("(engine podman)")) == (0, 5), result.text


def test_a_contract_runs_on_the_images_node_and_is_reused(machine):
    project = machine.project("podman", "node")
    project.configure(f'[sandbox]\nimage = "localhost/node"\n[guards.a]\ncall = "a.mjs#f"\n{BAND}')
    for change, action in (({"a.mjs": f"export const f = {JS};"}, "run"), ({"README.md": "Text"}, "reuse")):
        [guard] = project.commit(change).check().json["guards"]
        assert (guard["engine"], guard["action"]) == ("podman", action)
    project.write({"a.mjs": "export const f = (baseline, proposal) => proposal;"}).check(expect=1)
