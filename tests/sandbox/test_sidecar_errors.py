"""An error of our own, in the thread that supervises Chromium, is not hidden."""

import threading
from pathlib import Path
from unittest.mock import Mock

import pytest

from truegreen.config.browser import Browser
from truegreen.model.verdict import Refusal
from truegreen.sandbox.sidecar import Sidecar


def test_an_error_in_starting_chromium_is_reported(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    reported: list[threading.ExceptHookArgs] = []
    monkeypatch.setattr(threading, "excepthook", reported.append)
    error = OSError("No space left on device")
    sandbox = Mock(env={"TMPDIR": str(tmp_path)})
    sandbox.open_browser_sandbox.return_value.launcher.start.side_effect = error
    sidecar = Sidecar(sandbox, Browser(), [], tmp_path / "browser.log")

    with pytest.raises(Refusal):
        sidecar.start(threading.Event())
    sidecar.stop()

    assert [report.exc_value for report in reported] == [error]
