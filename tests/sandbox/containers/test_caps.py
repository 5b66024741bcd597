"""Small bounded programs are stopped by each cap, and a cap that cannot be had is an error."""

import json
import re

import pytest

from truegreen.config.caps import Caps, parse_size
from truegreen.sandbox.containers.enforcement import unenforced

pytestmark = pytest.mark.root

# Each holds about that many MiB for a moment, and ends.
HOG = "busybox dd if=/dev/zero of=/dev/null count=1 bs={}M"
PAIR = "for _ in 1 2 3; do busybox dd if=/dev/zero count=1 bs=40M | sleep 2 & done; wait"
FORKS = "for _ in $(seq {}); do sleep 30 & done"


def capped(machine, engine, caps, gates):
    guest = machine.project(engine, *(() if engine == "bubblewrap" else ["busybox"]))
    tables = "".join(f"[gates.{name}]\nrun = {json.dumps(run)}\n" for name, run in gates.items())
    return guest.configure(f'[sandbox]\nimage = "localhost/busybox"\n{caps}\n{tables}').commit()


@pytest.mark.parametrize("engine", ["bubblewrap", "podman-as-root", "docker"])
def test_memory_and_pids_stop_a_program_that_passes_them(machine, engine):
    gates = {
        "small": f"{HOG.format(8)} && {FORKS.format(5)}",
        "large": HOG.format(200),
        "hidden": f"{HOG.format(200)}; true",
        "together": PAIR,
        "many": FORKS.format(80),
    }
    guest = capped(machine, engine, 'memory = "96MiB"\npids = 40', gates)
    result = guest.check("--serial", "--keep-going", "small", "large", "hidden", "together", expect=3)
    assert result.gate("small")["status"] == "pass"
    for name in ("large", "hidden", "together"):
        assert [found["id"] for found in result.gate(name)["diagnostics"]] == ["memory-kill"]
    forked = guest.truegreen("run", "--", "sh", "-c", gates["many"])
    assert forked.code != 0 and "fork" in forked.err
    assert "memory-kill" in guest.truegreen("run", "--", "sh", "-c", gates["large"]).err


@pytest.mark.parametrize("engine", ["podman-as-root", "docker"])
def test_a_container_is_throttled_to_its_cpus(machine, engine):
    spin = "timeout 2 sh -c 'while :; do :; done'; cat /sys/fs/cgroup/cpu.stat /sys/fs/cgroup/cpu/cpu.stat"
    printed = capped(machine, engine, "cpus = 0.05", {}).truegreen("run", "--", "sh", "-c", spin).out
    assert int(re.search(r"nr_throttled (\d+)", printed)[1]) > 0


def test_bubblewrap_keeps_to_whole_cores(machine):
    assert capped(machine, "bubblewrap", "cpus = 1", {}).truegreen("run", "--", "nproc").out == "1\n"
    assert capped(machine, "bubblewrap", "cpus = 0.5", {"a": "true"}).check(expect=2).ids == {"cap-unenforced"}


def test_a_sidecar_is_held_to_its_own_cap_under_bubblewrap(project):
    project.configure('sandbox.browser.memory = "16MiB"').commit()
    result = project.truegreen("run", "--browser", "--", "sleep", "1")
    assert result.code == 2 and "ran out of memory" in result.err


def test_caps_that_rootless_podman_would_ignore_are_errors(machine):
    guest = capped(machine, "podman", 'memory = "96MiB"\npids = 40\ncpus = 1', {"a": "touch ran"})
    refused = guest.check(expect=2)
    assert [found["message"].partition(":")[0] for found in refused.json["diagnostics"]] == [
        "sandbox.memory",
        "sandbox.pids",
        "sandbox.cpus",
    ]
    assert refused.ids == {"cap-unenforced"} and not list(guest.base.rglob("ran")) and guest.containers() == []
    doctor = guest.truegreen("doctor")
    assert doctor.code == 2 and "sandbox: sandbox.memory: podman accepted this cap" in doctor.out


def test_caps_that_root_or_engine_none_would_escape_are_errors(machine):
    guest = capped(machine, "podman-as-root", "pids = 40", {"a": "true"})
    assert "does not bind root" in guest.check(expect=2, TRUEGREEN_ENGINE="bubblewrap").err
    assert "engine none caps nothing" in guest.check(expect=2, TRUEGREEN_ENGINE="none").err
    assert "holds the caps on pids" in guest.truegreen("doctor").out
    guest.configure('sandbox.pids = 40\n[gates.a]\nrun = "true"\nengine = "none"').check()


@pytest.mark.parametrize(("engine", "failure"), [("podman-as-root", "build"), ("docker", "build"), ("podman", "cap")])
def test_a_build_is_capped_or_refused(machine, engine, failure):
    guest = machine.project(engine, "busybox")
    guest.configure('[sandbox]\ndockerfile = "Dockerfile"\nbuild_memory = "96MiB"\n[gates.a]\nrun = "true"')
    guest.commit({"Dockerfile": f"FROM localhost/busybox\nRUN {HOG.format(8)}\nRUN {HOG.format(200)}\n"})
    [found] = guest.check(expect=2).json["diagnostics"]
    assert found["id"].startswith(failure)
    assert failure == "cap" or (found["message"].count("1+0 records out") == 1)


def test_what_a_cgroup_of_either_version_holds():
    caps = Caps(100 << 20, 40, 1.5)
    v2 = {"memory.max": str(100 << 20), "memory.swap.max": "0", "pids.max": "40", "cpu.max": "150000 100000"}
    v1 = {"memory/memory.limit_in_bytes": str(100 << 20), "memory/memory.memsw.limit_in_bytes": str(100 << 20)}
    v1 |= {"pids/pids.max": "40", "cpu/cpu.cfs_quota_us": "150000", "cpu/cpu.cfs_period_us": "100000"}
    assert unenforced(caps, v2) == unenforced(caps, v1) == unenforced(Caps(), {}) == []
    assert unenforced(caps, {}) == ["memory", "pids", "cpus"]
    assert unenforced(caps, v2 | {"pids.max": "max", "cpu.max": "max 100000"}) == ["pids", "cpus"]
    assert unenforced(caps, v1 | {"cpu/cpu.cfs_quota_us": "-1", "pids/pids.max": "2048"}) == ["pids", "cpus"]
    assert unenforced(caps, v2 | {"memory.swap.max": "max", "swap": "1024"}) == ["memory"]
    assert unenforced(caps, v2 | {"memory.swap.max": "max", "swap": "0"}) == []


def test_sizes():
    assert {parse_size(text) for text in ("2g", "2GB", "2 GiB", "2048m", str(2 << 30))} == {2 << 30}
    assert {parse_size(text) for text in ("", "8", "-1g", "1e9", "2 gigs", "1m", "9" * 40)} == {None}
