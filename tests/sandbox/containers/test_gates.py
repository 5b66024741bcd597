"""Gates in Podman and Docker: what they see, how they end, and that nothing of them is left."""

import json
import random
import signal
from contextlib import suppress

import psutil
import pytest

from tests.support.machine import USER
from tests.support.project import wait_until

pytestmark = pytest.mark.root

IMAGE = '[sandbox]\nimage = "localhost/busybox"\n'


def test_one_container_serves_every_kind_of_gate_as_the_user(guest):
    guest.write(
        {".gitignore": "out\n.env.test\n", ".env.test": "lent", "a=b.sh": "#!/bin/sh\n", "it's $x.sh": "#!/bin/sh\n"}
    )
    guest.configure(f"""{IMAGE}lend = [".env.test"]
        [gates.build]
        run = "mkdir out && hostname > out/name && test $(id -u) = {USER} && test $(cat .env.test) = lent"
        outputs = ["out/**"]
        [gates.after]
        run = "test $(cat out/name) = $(hostname) && grep staged note && ! command -v python3"
        needs = ["build"]
        [gates.scripts]
        each = ["*.sh"]
        run = ["{{file}}"]
    """).commit({"note": "staged"})
    before = guest.write({"note": "not"}).state()
    result = guest.check("--staged")
    assert {gate["engine"] for gate in result.json["gates"]} == {guest.env["TRUEGREEN_ENGINE"]}
    [inspected] = (result.run_dir / "engine").glob("truegreen-*.inspect.json")
    assert json.loads(inspected.read_text())[0]["HostConfig"]["NetworkMode"] == "none"
    assert list((result.run_dir / "engine").glob("image-*.inspect.json"))
    assert guest.state() == before
    assert {path.lstat().st_uid for path in (guest.base / "state").rglob("*")} == {USER}

    again = guest.check("--staged")
    assert {gate["action"] for gate in again.json["gates"]} == {"reuse"}
    assert not list((again.run_dir / "engine").glob("truegreen-*"))

    failed = guest.write({"a=b.sh": "#!/bin/sh\necho broken; exit 7\n"}).check("scripts", expect=1)
    assert "broken" in (failed.run_dir / "logs/scripts.log").read_text()


def test_run_passes_on_both_streams_the_status_and_only_the_allowed_variables(guest):
    guest.configure(f'{IMAGE}env = ["WANTED"]').commit()
    odd = 'it\'s\n"$(odd)" `x` \\'
    script = 'printf %s "$WANTED$SECRET$1"; grep SigIgn /proc/self/status >&2; exit 42'
    result = guest.truegreen("run", "--", "sh", "-c", script, "sh", odd, WANTED=odd, SECRET="no")
    assert (result.code, result.out) == (42, odd * 2)
    assert "hush" not in guest.truegreen("run", "--", "sh", "-c", "cat /proc/*/cmdline", WANTED="hush").out
    assert int(result.err.split()[-1], 16) & 0xFFFF == 0
    missing = guest.truegreen("run", "--", "git")
    assert missing.code == 2 and "git: no such program in the image" in missing.err


@pytest.mark.parametrize("image", ["busybox", "debian"])
def test_any_words_reach_the_command_as_they_are(machine, image):
    chance = random.Random(image)
    letters = [*"'\"\\$`;&|<>(){}*?!#~=% \t\r\n-aé", "$(exit)", "\udcff", "\x10\x11"]
    words = ["".join(chance.choices(letters, k=chance.randrange(12))) for _ in range(300)]
    guest = machine.project("podman", image).configure(f'sandbox.image = "localhost/{image}"')
    assert guest.truegreen("run", "--", "printf", "%s/", *words).out == "/".join([*words, ""])


def test_a_gate_cannot_write_outside_its_workspace_nor_see_the_users_files(guest):
    guest.configure(IMAGE).commit({"tracked": "1"})
    (guest.base / "home/secret").write_text("hidden")
    targets = [guest.base / "escaped", guest.root / "tracked", guest.root / ".git/objects/planted", "/bin/planted"]
    before = guest.state()
    script = f"cat {guest.base}/home/secret; touch own $TMPDIR/own $HOME/own && echo own; "
    script += "".join(f"echo x > {target} && echo {target}; " for target in targets)
    assert guest.truegreen("run", "--", "sh", "-c", script).out == "own\n"
    assert guest.state() == before and not targets[0].exists()


def test_a_link_left_in_the_slots_place_does_not_lead_the_next_checkout_to_the_users_files(podman):
    before = podman.configure(IMAGE).commit().write({".gitignore": "precious", "precious": "1"}).state()
    podman.truegreen("run", "--", "sh", "-c", f"cd .. && rm -rf project && ln -s {podman.root} project")
    assert podman.truegreen("run", "--", "test", "-e", ".gitignore").code == 0
    assert podman.state() == before


def test_links_left_in_a_slot_do_not_lead_the_clean_up_to_the_users_files(podman):
    modules = "app/node_modules"
    podman.configure(f'{IMAGE}setup = "mkdir -p node_modules/.pnpm/a && ln -s /bin {modules}"')
    podman.commit({"app/package.json": "{}", ".gitignore": "node_modules"})
    before = podman.write({f"{modules}/precious": "1", "node_modules/.pnpm/a/precious": "1"}).state()
    script = f"for path in app node_modules/.pnpm; do rm -r $path && ln -s {podman.root}/$path $path || exit; done"
    assert [podman.truegreen("run", "--", "sh", "-c", script).code for _ in range(2)] == [0, 0]
    assert podman.state() == before


def test_what_a_gate_writes_into_another_slot(podman):
    config = """
        [gates.writer]
        run = "for tree in ../../../*/tree/project; do [ $tree -ef . ] || echo good | tee $tree/note $tree/new; done; :"
        [gates.reader]
        run = "grep good note new"
    """
    podman.configure(IMAGE + config).commit({"note": "bad"}).check("reader", expect=1)
    assert "good" in (podman.check("writer").run_dir / "logs/writer.log").read_text()
    podman.check("reader", expect=1)  # A slot is put right before it is used.
    apart = podman.configure(f"{IMAGE}container_per_gate = true{config}").check("--all", "--keep-going", expect=1)
    assert "good" not in (apart.run_dir / "logs/writer.log").read_text()
    assert len(list(apart.run_dir.glob("engine/*.command"))) == 2 and podman.containers() == []


@pytest.mark.parametrize("image", ["busybox", "debian"])
def test_bad_endings_never_pass_and_strays_do_not_outlive_their_gate(machine, image):
    podman = (
        machine.project("podman", image)
        .configure(f"""
        sandbox.image = "localhost/{image}"
        [gates.missing]
        run = ["./nothing"]
        [gates.signals]
        run = "grep 'SigIgn.*0000$' /proc/self/status && true"
        [gates.strays]
        run = "sleep 501 & setsid sleep 502 & env -i sleep 503 & sleep 0.2"
        [gates.after]
        run = "! ps | grep 'sleep 50[1-3]'"
        needs = ["strays"]
        [gates.slow]
        run = "trap '' TERM; sleep 600"
        timeout = 0.5
        [gates.killed]
        run = "kill -9 0"
        [gates.fixer]
        run = "echo more >> truegreen.toml"
    """)
        .commit()
    )
    result = podman.check("--keep-going", expect=1)
    statuses = {gate["name"]: gate["status"] for gate in result.json["gates"]}
    expected = {"pass": "strays after signals", "incomplete": "missing slow", "fail": "killed fixer"}
    assert statuses == {name: status for status, names in expected.items() for name in names.split()}
    assert "timeout" in result.ids and podman.containers() == []


@pytest.mark.parametrize("how", ["interrupt", "kill", "kill the client too", "kill the container"])
def test_no_container_outlives_the_check(guest, how):
    guest.configure(f'{IMAGE}[gates.a]\nrun = "touch $TMPDIR/ready; sleep 600"').commit()
    entered = guest.start("check")
    wait_until(lambda: list(guest.base.glob("state/cache/pools/*/*/private/tmp/ready")))
    [check] = psutil.Process(entered.pid).children()
    clients = guest.machine.processes("run --name=truegreen-gates")
    assert clients
    if how == "kill the container":
        guest.engine("kill", *guest.containers())
    else:
        check.send_signal(signal.SIGINT if how == "interrupt" else signal.SIGKILL)
    for client in clients if how == "kill the client too" else ():
        with suppress(psutil.NoSuchProcess):
            client.kill()
    output, _ = entered.communicate()
    assert "PASS" not in output
    assert entered.returncode == {"interrupt": 130, "kill the container": 3}.get(how, -9)
    if entered.returncode < 0:
        wait_until(lambda: not guest.containers())


def before_podman(guest, script):
    guest.write({"../wrapped/podman": f'#!/bin/sh\n{script}\nexec /usr/bin/podman "$@"\n'})
    guest.env["PATH"] = f"{guest.base}/wrapped:{guest.env['PATH']}"


@pytest.mark.parametrize("engine", ["podman", "podman-as-root"])
def test_a_kill_while_the_sidecar_starts_leaves_neither_container(machine, engine):
    guest = machine.project(engine, "busybox").configure(IMAGE).commit()
    waiting = guest.base / "waiting"
    before_podman(guest, f'case "$2" in *-browser-*) touch {waiting}; while [ -e {waiting} ]; do sleep 0.1; done; esac')
    entered = guest.start("run", "--browser", "--", "true")
    wait_until(waiting.exists)
    psutil.Process(entered.pid).children()[0].kill()
    entered.communicate()
    [gates] = guest.engine("ps", "--quiet").split()
    guest.engine("exec", gates, "sh", "-c", "echo a supervisor reports > /proc/1/fd/1; sleep 1")
    assert guest.engine("ps", "--quiet").split() == [gates]  # The sidecar would start it again, if it had ended.
    waiting.unlink()
    wait_until(lambda: not machine.processes("--name=truegreen-") and not guest.containers())


def test_an_interrupt_does_not_wait_for_an_engine_that_hangs(podman):
    waiting = podman.base / "waiting"
    before_podman(podman, f'[ "$1" != run ] || {{ touch {waiting}; cat > /dev/null; exit; }}')
    entered = podman.configure(f'{IMAGE}[gates.a]\nrun = "true"').start("check")
    wait_until(waiting.exists)
    psutil.Process(entered.pid).children()[0].send_signal(signal.SIGINT)
    entered.communicate(timeout=120)
    assert entered.returncode == 130


def test_a_launcher_failure_names_its_step_and_shows_the_log(guest):
    guest.configure('[sandbox]\ndockerfile = "Dockerfile"\n[gates.a]\nrun = "true"')
    steps = {
        "build-failed": ("RUN echo the $((6 * 7)); exit 3", "the 42"),
        "launch-failed": ("RUN rm /bin/sh", "No such file"),
    }
    for failure, (step, said) in steps.items():
        result = guest.commit({"Dockerfile": f"FROM localhost/busybox\n{step}\n"}).check(expect=2)
        [found] = result.json["diagnostics"]
        assert found["id"] == failure and said in found["message"].partition("\n")[2]


def test_an_image_that_cannot_supervise_is_refused(machine):
    guest = machine.project("podman", "debian").write({"Dockerfile": "FROM localhost/debian\nRUN rm /bin/setsid"})
    assert guest.configure('sandbox.dockerfile = "Dockerfile"\n[gates.a]\nrun = "true"').check(expect=2).ids == {
        "image-unfit"
    }


def test_an_interrupted_build_leaves_nothing_running(guest):
    guest.write({"Dockerfile": "FROM localhost/busybox\nRUN echo $((6 * 7)) steps && sleep 611"})
    entered = guest.configure('sandbox.dockerfile = "Dockerfile"\n[gates.a]\nrun = "true"').start("check")
    wait_until(
        lambda: any("42 steps" in log.read_text() for log in guest.base.glob("state/state/runs/*/*/engine/build-*"))
    )
    psutil.Process(entered.pid).children()[0].send_signal(signal.SIGINT)
    entered.communicate()
    assert entered.returncode == 130
    wait_until(lambda: not guest.machine.processes("sleep 611") and not guest.containers())
    assert not list(guest.base.glob("state/cache/images/*.context"))


def test_auto_takes_podman_then_docker_and_never_the_host(machine):
    guest = machine.project("docker", "busybox")
    machine.project("podman", "busybox")
    guest.configure(f'{IMAGE}[gates.a]\nrun = "true"\n[gates.b]\nrun = "true"\nengine = "none"').commit()

    def engines(**env):
        return [gate["engine"] for gate in guest.plan(**{"TRUEGREEN_ENGINE": "auto", **env}).json["gates"]]

    assert engines() == ["podman", "none"]
    assert engines(TRUEGREEN_ENGINE="bubblewrap") == ["bubblewrap", "none"]
    guest.write({"../broken/podman": "#!/bin/sh\necho no machine >&2; exit 125\n"})
    path = f"{guest.base}/broken:{guest.env['PATH']}"
    assert engines(PATH=path) == ["docker", "none"]
    refused = guest.check(expect=2, TRUEGREEN_ENGINE="auto", PATH=path, DOCKER_HOST="unix:///run/no-docker.sock")
    assert refused.ids == {"engine-unavailable"} and "no machine" in refused.err and "no-docker.sock" in refused.err
    assert guest.check(expect=2, TRUEGREEN_ENGINE="podman", PATH=path).ids == {"engine-unavailable"}
    assert guest.configure('[gates.a]\nrun = "true"').check(expect=2).ids == {"image-unnamed"}
