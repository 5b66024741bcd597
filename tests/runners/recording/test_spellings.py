"""On a disk that ignores case, a path is recorded as git spells it."""

import os
from types import SimpleNamespace

from truegreen.runners.recording.locations import Locator


def test_another_spelling_of_the_same_file_is_recorded_as_the_listed_one(tmp_path, monkeypatch):
    """Such a disk finds one file under each spelling, and lists only its own."""
    (tmp_path / "prices.js").touch()
    for spelling in ("Prices.js", "pRICES.JS"):
        (tmp_path / spelling).hardlink_to(tmp_path / "prices.js")
    monkeypatch.setattr(os, "listdir", lambda folder: ["prices.js"])
    locator = Locator(SimpleNamespace(root=tmp_path, files=tmp_path, checkout="/checkout", lent=(), env={}))
    assert locator.inside("Prices.js").path == "prices.js"
    assert locator.inside("PRICES.js").path == "PRICES.js"
