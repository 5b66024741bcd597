"""The network namespace that bubblewrap's children share lasts only while it is needed."""

import os
import shutil
from types import SimpleNamespace

import pytest

from truegreen.model.verdict import Refusal
from truegreen.sandbox.bubblewrap.engine import _open_shared_network


def test_a_refused_private_network_leaves_no_namespace_open(project, tmp_path, monkeypatch):
    slirp = tmp_path / "slirp4netns"
    slirp.write_text("#!/bin/sh\necho no tun here >&2; exit 1\n")
    slirp.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{project.env['PATH']}")
    descriptors = set(os.listdir("/proc/self/fd"))
    with pytest.raises(Refusal, match="no tun here"):
        _open_shared_network(shutil.which("bwrap"), SimpleNamespace(network="private"))
    assert set(os.listdir("/proc/self/fd")) <= descriptors
