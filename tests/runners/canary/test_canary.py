"""The canary passes on a probe that sees, and names what one misses."""

import shutil
from threading import Event

import pytest

from scripts.toolchain import NEWEST_NODES, newest_node, toolchain
from tests.runners.harness import project
from truegreen.config.gates import CommandGate
from truegreen.model.runtimes import Runtime
from truegreen.runners.canary.captures import uncounted
from truegreen.runners.canary.job import Site, Unfinished
from truegreen.runners.canary.records import unrecorded
from truegreen.runners.protocol import PROBES_ROOT
from truegreen.runners.registry import RUNNERS
from truegreen.runners.ways import node as node_ways
from truegreen.runners.ways import python as python_ways
from truegreen.sandbox.process import HostLauncher

PYTHON_DROPS_ALL = """
keep = Journal.note
def note(self, kind, subject, *rest):
    is_of_a_way = "_way" in subject.partition("/tree/")[2] or subject.endswith("_missing")
    if kind not in ("program", "opaque") and not is_of_a_way:
        keep(self, kind, subject, *rest)
Journal.note = note
"""


def node():
    vitest = toolchain().node_modules("vitest5") / "vitest" / "vitest.mjs"
    return Runtime("Node", NEWEST_NODES[26], str(newest_node(26) / "node"), "5", str(vitest))


def python():
    return Runtime("Python", "3.13", str(toolchain().new_python_venv / "bin/python"))


def site(folder, **endings):
    """The probes are a copy. `endings` has code to add to the file through which Node's or Python's starts."""
    job = project(folder, CommandGate(run="true"), {"unused": ""})
    job.probes = shutil.copytree(PROBES_ROOT, folder / "runners") / "probes"
    files = {"node": "watch/start.cjs", "python": "python-path/truegreen_journal.py"}
    for language, code in endings.items():
        file = job.probes / files[language]
        text = file.read_text()
        file.write_text(f"{code}\n{text}" if language == "node" else f"{text}\n{code}")
    return Site(job, HostLauncher(), Event())


def node_drops(condition):
    return f"""
        const {{ prototype }} = require("./journal.cjs").Journal, {{ note: keep }} = prototype;
        prototype.note = function (kind, subject, ...rest) {{
            if (!({condition})) keep.call(this, kind, subject, ...rest);
        }};
    """


def test_each_way_in_node_can_be_missed(tmp_path):
    """No way is credited for what another one did."""
    blind = site(tmp_path, node=node_drops('/[0-9]_way|canary-package|cat$|sh$/.test(subject) || kind === "opaque"'))
    assert set(unrecorded(blind, node(), None)) == {way.about for way in node_ways.WAYS}


def test_each_way_in_python_can_be_missed(tmp_path):
    assert set(unrecorded(site(tmp_path, python=PYTHON_DROPS_ALL), python(), None)) == {
        way.about for way in python_ways.WAYS
    }


def test_a_fault_in_only_one_pool_of_vitest_is_found(tmp_path):
    blind = site(tmp_path, node=node_drops('kind === "written" && !require("worker_threads").isMainThread'))
    missed = unrecorded(blind, node(), RUNNERS["vitest"])
    assert "writeFileSync" in missed and "readFileSync" not in missed


def test_a_function_that_ran_and_counts_as_idle_is_found(tmp_path):
    all_idle = node_drops('kind === "ran" && /[0-9]_way/.test(subject) && (rest[2] = [[1, rest[1] - 1]], false)')
    assert unrecorded(site(tmp_path, node=all_idle), node(), RUNNERS["node"]) == [
        "a call into CommonJS",
        "a call into an ES module",
    ]


def test_coverage_that_misses_a_worker_is_found(tmp_path):
    blind = site(tmp_path, node='if (!require("worker_threads").isMainThread) return;')
    assert uncounted(blind, node(), None) == ["what runs in a worker"]


def test_a_canary_that_cannot_pass_shows_nothing(tmp_path):
    with pytest.raises(Unfinished, match=r"exited with status 1: .*no such internal"):
        unrecorded(site(tmp_path, node='throw new Error("no such " + "internal");'), node(), None)
