"""A service starts empty, is waited for, and is never mistaken for another server."""

import socket

import psutil
import pytest

from tests.support.project import wait_until
from tests.support.services import free_port, store_files, store_table


def serve(project, gate, service=None, port=None):
    port = port or free_port()
    table = (service or store_table("{port}")).replace("{port}", str(port))
    project.configure(f'{table}\n[gates.a]\nservices = ["db"]\n{gate}').commit(store_files(port))
    return port


def only_problem(result):
    [found] = result.gate()["diagnostics"]
    assert result.gate()["status"] == "incomplete"
    return found


def servers_at(port):
    processes = psutil.process_iter(["cmdline"])
    return [one for one in processes if (one.info["cmdline"] or [])[-2:] == ["store", str(port)]]


@pytest.mark.parametrize("engine", ["bubblewrap", "landlock", "none"])
def test_it_is_set_up_used_and_stopped_and_what_it_opened_counts(project, engine):
    project.env["TRUEGREEN_ENGINE"] = engine
    service = store_table("{port}") + 'setup = "python3 ask.py $WORD"\nset_env = { WORD = "migrated" }'
    port = serve(project, """run = 'test "$(python3 ask.py)$WORD" = "seed migrated"' """, service)
    assert "the store is up" in (project.check().run_dir / "logs/a.service-db.log").read_text()
    assert servers_at(port) == []
    project.write({"seeds.txt": "weed"}).check(expect=1)


def test_two_gates_each_get_their_own_at_one_port(each_engine):
    gate = """run = 'test "$(python3 ask.py mine)" = "seed mine"' """
    serve(each_engine, f'{gate}\n[gates.b]\nservices = ["db"]\n{gate}')
    each_engine.check()


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        (
            'run = "echo no licence; exit 7"\nport = {port}',
            "exited with status 7 before it was ready\nthe end of a.service-db.log:\nno licence",
        ),
        ('run = "sleep 60 &"\nport = {port}', "must stay in the foreground"),
        ('run = ["no-such-server"]\nready = "echo not yet; false"', "no-such-server: not found Install"),
        ('run = "sleep 60"\nport = {port}\ntimeout = 0.3', "was not ready after 0.3 s"),
        ('run = "sleep 60"\nready = "true"\nsetup = "echo bad column; false"', "log:\nbad column"),
    ],
)
def test_one_that_does_not_start_lets_nothing_run(project, keys, said):
    serve(project, 'run = "echo the gate ran"', f"[services.db]\n{keys}")
    result = project.check(expect=3)
    found = only_problem(result)
    assert found["id"] == "service-failed" and said in f"{found['message']} {found['hint']}"
    assert (result.run_dir / "logs/a.log").read_text() == ""


@pytest.mark.parametrize("then", ["true", "false", "sleep 600"])
def test_a_death_voids_the_run_however_that_ends(project, then):
    serve(project, f'run = "python3 ask.py die; {then}"')
    found = only_problem(project.check(expect=3))
    assert found["id"] == "service-ended" and "the store was told to die" in found["message"]


def test_it_serves_the_listing_and_is_empty_again_for_the_tests(project):
    serve(project.use("pytest"), 'runner = "pytest"')
    test = "from ask import ask\ndef test_it(): assert ask() == 'seed imported'"
    project.write({"conftest.py": "from ask import ask\nask('imported')", "test_a.py": test}).check()
    found = only_problem(project.write({"seeds.txt": None}).check(expect=3))
    assert found["id"] == "service-failed" and "seeds.txt" in found["message"]


def test_a_fixer_gets_it_too(project):
    serve(project, """run = 'true'\nfix = 'python3 ask.py > dump.txt' """)
    result = project.write({"dump.txt": "old"}).truegreen("fix")
    assert (project.root / "dump.txt").read_text() == "seed\n", result.text


@pytest.mark.parametrize("address", ["127.0.0.1", "0.0.0.0"])
def test_a_server_of_the_users_own_is_never_connected_to(project, address):
    with socket.create_server((address, 0)) as own:
        service = store_table("{port}") + 'setup = "python3 ask.py drop"\nready = "python3 ask.py"'
        serve(project, 'run = "python3 ask.py drop"', service, port=own.getsockname()[1])
        assert only_problem(project.check(expect=3, TRUEGREEN_ENGINE="none"))["id"] == "service-port-taken"
        project.check(TRUEGREEN_ENGINE="bubblewrap")
        own.setblocking(False)
        with pytest.raises(BlockingIOError):
            own.accept()


def test_nor_is_one_used_that_takes_the_port_during_the_start(project):
    begun = project.base / "begun"
    service = f'[services.db]\nrun = "touch {begun}; sleep 60"\nport = {{port}}'
    port = serve(project, 'run = "true"\nengine = "none"', service)
    check = project.start("check")
    wait_until(begun.exists)
    with socket.create_server(("127.0.0.1", port)):
        printed, _ = check.communicate()
    assert check.returncode == 3 and f"port {port} belongs to another server" in printed


def test_with_no_port_its_ready_must_fail_before_it_starts(project):
    ready = """ready = 'test -e "$TRUEGREEN_SERVICE_DIR/data"' """
    serve(project, 'run = "true"\nengine = "none"', f'[services.db]\nrun = "python3 store {{port}}"\n{ready}')
    project.check()
    serve(project, 'run = "true"\nengine = "none"', '[services.db]\nrun = "sleep 60"\nready = "true"')
    assert only_problem(project.check(expect=3))["id"] == "service-port-taken"


def test_an_image_needs_a_container_engine(project):
    serve(project, 'run = "true"', '[services.db]\nimage = "postgres:17"\nport = 5432')
    assert "service-needs-container" in project.check(expect=2).ids
