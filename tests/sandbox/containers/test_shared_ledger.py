"""The shared ledger, for gates that run in an image."""

import pytest

pytestmark = pytest.mark.root


def test_a_machine_that_has_installed_nothing_yet_reuses_what_is_published(machine):
    guest = machine.project("podman", "node").configure("""
        sandbox = { image = "localhost/node", setup = "mkdir node_modules && echo 1 > node_modules/one.js" }
        gates.unit.runner = "node"
        ledger.url = "../store"
    """)
    guest.commit({"package.json": "{}", "a.test.js": 'require("one"); require("node:test")("it", () => {});'})
    assert guest.check("--publish").json["published"]
    fresh = guest.check(TRUEGREEN_HOME=str(guest.base / "another"))
    assert (fresh.files("reuse"), fresh.ids) == ({"a.test.js"}, set())
