"""Runners, their records and the other kinds of check, under rootless Podman."""

import json
import re
import shutil
from pathlib import Path

import pytest

from tests.support.project import wait_until
from tests.support.web import EXAMPLE

pytestmark = pytest.mark.root

MATH = "export function add(a, b) {\n  return a + b;\n}\nexport function half(a) {\n  return a < 0 ? 0 : a / 2;\n}\n"
GUARD = """
    const fits = (rate) => Number.isFinite(rate) && rate >= 30 && rate <= 60;
    export const ship = (old, now) => (fits(now?.rate) ? { rate: now.rate } : old);
"""


def test_javascript_is_recorded_covered_and_controlled_in_an_image_with_no_python(machine):
    guest = machine.project("podman", "node").configure("""
        [sandbox]
        image = "localhost/node"
        setup = "cp -a /opt/packages node_modules"
        [gates.unit]
        runner = "vitest"
        tests = ["unit/**"]
        [gates.plain]
        runner = "node"
        tests = ["plain/**"]
        [coverage]
        sources = ["math.js"]
        [controls.adds]
        file = "math.js"
        replace = "a + b"
        with = "a - b"
        caught_by = ["plain/add.test.js"]
        [guards.rate]
        kind = "band"
        call = "guard.js#ship"
        baseline = { rate = 40 }
        good = { rate = 42 }
        range = { rate = [30, 60] }
    """)
    case = "import {{ test }} from '{}'; import {{ {} }} from '../math.js';\ntest('t', () => {{ if ({}) throw 1; }});"
    guest.commit(
        {
            "package.json": '{"type": "module"}',
            "math.js": MATH,
            "guard.js": GUARD,
            "unit/add.test.js": case.format("vitest", "add", "add(1, 2) !== 3"),
            "unit/half.test.js": case.format("vitest", "half", "half(4) !== 2"),
            "plain/add.test.js": case.format("node:test", "add", "add(1, 2) !== 3"),
        }
    )
    first = guest.check()
    assert first.files(gate="unit") == {"unit/add.test.js", "unit/half.test.js"}
    assert (first.json["controls"][0]["outcome"], first.json["guards"][0]["status"]) == ("caught", "pass")
    broken = guest.write({"math.js": MATH.replace("/ 2", "/ 3")}).check("unit", expect=1)
    assert broken.files(gate="unit") == {"unit/half.test.js"}
    covered = guest.write({"math.js": MATH}).truegreen("coverage", "--report-only", "--format", "json")
    assert covered.code == 0, covered.text
    assert covered.json["branches"] == {"proven": 1, "unprovable": 0, "total": 2}


def test_pytest_runs_the_snapshot_through_an_editable_install(machine):
    guest = machine.project("podman", "python")
    test = "from shop import {0}\n\ndef test_it():\n    assert {0}() == 1\n"
    shop = "def one():\n    return 1\n\ndef other():\n    return 1\n"
    guest.commit(
        {"pyproject.toml": "", "src/shop.py": shop, **{f"test_{n}.py": test.format(n) for n in ("one", "other")}}
    )
    sites = [
        "python3 -m venv --without-pip .venv && site=$(echo .venv/lib/python3.*/site-packages)",
        "site=$(python3 -m site --user-site); mkdir -p $site",
    ]
    for site in sites:
        setup = f"{site} && cp -a /opt/packages/* $site && echo $PWD/src > $site/shop.pth"
        guest.configure(f'[sandbox]\nimage = "localhost/python"\nsetup = "{setup}"\n[gates.unit]\nrunner = "pytest"')
        assert guest.write({"src/shop.py": shop}).check().files() == {"test_one.py", "test_other.py"}
        broken = guest.write({"src/shop.py": shop[:-2] + "2\n"}).check(expect=1)
        assert broken.reason("test_other.py")["detail"] == "other"


@pytest.mark.browser
def test_a_package_that_the_setup_copied_is_never_tested_in_the_trees_place(machine):
    config = """
        [gates.a]
        run = "node -e \\"process.exit(require('lib'))\\""
        [sandbox]
        image = "localhost/node"
        setup = "mkdir node_modules && cp -r lib node_modules"
    """
    guest = machine.project("podman", "node").configure(config)
    guest.write({"package.json": '{"dependencies": {"lib": "file:lib"}}', "lib/package.json": '{"name": "lib"}'})
    guest.commit({"lib/index.js": "module.exports = 0"}).check()
    [stale] = guest.write({"lib/index.js": "module.exports = 1"}).check(expect=3).gate()["diagnostics"]
    assert stale["id"] == "stale-copy" and "setup_inputs" in stale["hint"]
    guest.configure(config + 'setup_inputs = ["lib/**"]').check(expect=1)


def web_app(machine, engine):
    guest = machine.project(engine, "browser")
    shutil.copytree(EXAMPLE, guest.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    settings = '[sandbox]\nimage = "localhost/browser"\nsetup = "cp -a /opt/packages node_modules"'
    return guest.configure((EXAMPLE / "truegreen.toml").read_text().replace("[sandbox]", settings))


def test_the_example_web_app_under_rootless_podman(machine):
    guest = web_app(machine, "podman").commit()
    result = guest.check()
    assert {gate["engine"] for gate in result.json["gates"]} == {"podman"}
    assert result.ids == set() and guest.containers() == []
    [sidecar] = result.run_dir.glob("engine/truegreen-browser-*.command")
    assert "--network=container:truegreen-gates-" in sidecar.read_text()
    guest.configure((guest.root / "truegreen.toml").read_text() + '[sandbox.browser]\nmemory = "1GiB"')
    assert "sandbox.browser.memory: podman accepted" in guest.check("drivers", expect=2).err


@pytest.mark.browser
def test_a_sidecar_under_docker_has_its_own_image_caps_and_sandbox(machine):
    guest = machine.project("docker", "busybox", "browser").configure("""
        [sandbox]
        image = "localhost/busybox"
        hostname = "app.test"
        [sandbox.browser]
        image = "localhost/browser"
        memory = "2GiB"
        shm = "64MiB"
    """)
    script = """
        wget -qO- "$TRUEGREEN_CDP/json/version" && ! command -v chromium || exit 1
        ! wget -qO- "http://$TRUEGREEN_HOST:${TRUEGREEN_CDP##*:}/json/version" 2>&1 | grep -v refused || exit 2
        touch "$TMPDIR/ready" && while [ -e "$TMPDIR/ready" ]; do sleep 0.1; done
    """
    started = guest.commit().start("run", "--browser", "--", "sh", "-c", script)
    wait_until(
        lambda: list(guest.base.glob("state/cache/pools/*/*/private/tmp/ready")) or started.poll() is not None, 240
    )
    assert started.poll() is None, started.communicate()
    [sidecar] = guest.engine("ps", "--quiet", "--filter=name=truegreen-browser").split()
    settings = json.loads(guest.engine("inspect", sidecar))[0]["HostConfig"]
    assert (settings["Memory"], settings["ShmSize"], settings["PortBindings"]) == (2 << 30, 64 << 20, {})
    # A sandboxed zygote has a PID namespace of its own, within the container's, within the machine's.
    statuses = [Path(f"/proc/{process.pid}/status").read_text() for process in machine.processes("--type=zygote")]
    depths = {len(re.search(r"NSpid:(.*)", status)[1].split()) for status in statuses}
    assert len(depths) > 1
    next(guest.base.glob("state/cache/pools/*/*/private/tmp/ready")).unlink()
    assert "Chrome/" in started.communicate()[0] and started.returncode == 0 and guest.containers() == []
