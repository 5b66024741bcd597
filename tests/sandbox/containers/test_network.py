"""Which of our own listeners a gate reaches. They are all on the test machine, whose network leads nowhere."""

import subprocess
from contextlib import ExitStack

import pytest

from tests.support.machine import OUTSIDE
from tests.support.project import wait_until

pytestmark = pytest.mark.root

LOOPBACK_PORT, ANY_PORT = 7001, 7002
# The host's loopback as slirp4netns would show it, and each gateway that the gate has.
GATEWAYS = "10.0.2.2 $(busybox ip -4 route | busybox awk '/via/ { print $3 } !/via/ { sub(/0\\/.*/, 1); print $1 }')"


@pytest.fixture(scope="module")
def listeners(machine):
    """One on the machine's loopback, and one on all of its addresses."""
    with ExitStack() as stack:
        for address in (f"127.0.0.1:{LOOPBACK_PORT}", str(ANY_PORT)):
            script = f"busybox httpd -f -p {address} -h /etc & read -r _; kill $!"
            stack.enter_context(subprocess.Popen([*machine.enter(), "sh", "-c", script], stdin=subprocess.PIPE))
        for port in (LOOPBACK_PORT, ANY_PORT):
            ask = [*machine.enter(), "busybox", "nc", "127.0.0.1", str(port), "-e", "true"]
            wait_until(lambda ask=ask: subprocess.run(ask, capture_output=True).returncode == 0)
        yield


@pytest.mark.parametrize("engine", ["bubblewrap", "podman", "podman-as-root", "docker"])
def test_each_network_reaches_what_it_should_and_no_more(machine, listeners, engine):
    guest = machine.project(engine, *(() if engine == "bubblewrap" else ["busybox"]))
    script = f"""
        reach() {{ busybox nc -w 2 "$1" "$2" -e true 2>/dev/null; }}
        for at in 127.0.0.1 {GATEWAYS}; do reach $at {LOOPBACK_PORT} && echo loopback & done
        for at in {OUTSIDE} {GATEWAYS}; do reach $at {ANY_PORT} && echo outside & done
        wait
        busybox httpd -p 7003 && reach "${{TRUEGREEN_HOST:-127.0.0.1}}" 7003 && echo own
        [ -z "$TRUEGREEN_HOST" ] || grep "$TRUEGREEN_HOST" /etc/hosts | grep -qv ^127 && echo named
    """
    expected = {
        'network = "none"': {"own", "named"},
        'hostname = "app.test"': {"own", "named"},
        'network = "private"\nhostname = "app.test"': {"own", "named", "outside"},
        'network = "host"': {"own", "named", "outside", "loopback"},
    }
    for settings, reached in expected.items():
        guest.configure(f'[sandbox]\nimage = "localhost/busybox"\n{settings}')
        result = guest.truegreen("run", "--", "sh", "-c", script)
        assert set(result.out.split()) == reached, settings + result.err


def test_only_the_setup_has_a_way_out(machine, listeners):
    fetch = f"wget -q http://{OUTSIDE}:{ANY_PORT}/passwd -O"
    guest = machine.project("podman", "busybox").configure(f"""
        [sandbox]
        image = "localhost/busybox"
        setup = "mkdir node_modules && {fetch} node_modules/fetched"
        [gates.a]
        run = "grep -q tester node_modules/fetched && ! {fetch} -"
    """)
    guest.commit().check()


def test_an_image_that_its_registry_lacks(machine, listeners):
    guest = machine.project("docker").configure(
        f'sandbox.image = "127.0.0.1:{LOOPBACK_PORT}/absent"\n[gates.a]\nrun = "true"'
    )
    assert guest.check(expect=2).ids == {"pull-failed"}


def test_a_private_network_is_never_swapped_for_the_hosts(project):
    project.configure('[gates.a]\nrun = "true"\nnetwork = "private"').commit()
    assert project.check(expect=2, TRUEGREEN_ENGINE="none").ids == {"network-unavailable"}
    project.write({"../fake/slirp4netns": "#!/bin/sh\necho no tun here >&2; exit 1\n"})
    refused = project.check(expect=2, PATH=f"{project.base}/fake:{project.env['PATH']}")
    assert refused.ids == {"network-unavailable"} and "no tun here" in refused.err
