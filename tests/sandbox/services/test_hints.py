"""What is said when a gate misses a server, or a file of variables."""

from types import SimpleNamespace

import pytest

from truegreen.config.services import Service
from truegreen.execute.network_hints import network_hints

DB = {"db": Service(run="db", port=5432)}
NO_SOCKET = 'connection to server on socket "/var/run/postgresql/.s.PGSQL.5432" failed: No such file or directory'


def hints(printed, *, declared=None, used=None, is_isolated=True):
    engine = SimpleNamespace(is_isolated=is_isolated, shares_host_network=lambda _: not is_isolated)
    sandbox = SimpleNamespace(hostname=None)
    context = SimpleNamespace(policy=SimpleNamespace(services=declared or used or {}, sandbox=sandbox))
    gate = SimpleNamespace(table="[gates.unit]", engine=engine, network="none", services=used or {}, context=context)
    return {found.id: found.hint for found in network_hints(gate, printed)}


@pytest.mark.parametrize(
    ("printed", "name", "port"),
    [
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", "db", 5432),
        ("Error: connect ECONNREFUSED ::1:6379", "redis", 6379),
        ('connection to server at "127.0.0.1", port 5433 failed: Connection refused', "server", 5433),
        ("Error 111 connecting to localhost:6379. Connection refused.", "redis", 6379),
        ("[Errno 111] Connect call failed ('127.0.0.1', 5432)", "db", 5432),
        ("P1001: Can't reach database server at `localhost:3306`", "db", 3306),
    ],
)
def test_a_refused_connection_leads_to_a_service_at_its_port(printed, name, port):
    wanted = f'[services.{name}] with `run` and port = {port}, and put services = ["{name}"] under [gates.unit]'
    assert wanted in hints(printed)["loopback-private"]
    assert wanted in hints(printed, is_isolated=False)["service-missing"]


def test_a_service_that_is_declared_need_only_be_named():
    refused = "connect ECONNREFUSED 127.0.0.1:5432"
    assert ', put services = ["db"] under' in hints(refused, declared=DB)["loopback-private"]
    assert hints(refused, used=DB) == {}


def test_a_unix_socket_leads_to_tcp():
    assert "port = 5432" in hints(NO_SOCKET)["socket-withheld"]
    assert 'PGHOST = "localhost" } under [gates.unit]' in hints(NO_SOCKET, used=DB)["socket-withheld"]
    assert 'engine = "none"' in hints("connect ENOENT /var/run/docker.sock")["socket-withheld"]
    assert hints(NO_SOCKET, is_isolated=False) == {}


def test_both_are_given_when_the_listing_fails(project):
    conftest = """
        import os, socket
        if not os.path.exists("../.env.test"):
            socket.create_connection(("localhost", 5432))
    """
    project.use("pytest").configure('gates.unit = { runner = "pytest", dir = "api" }')
    project.commit({".gitignore": ".env*", ".env.test": "", "api/conftest.py": conftest, "api/test_a.py": ""})
    found = {one["id"]: one["hint"] for one in project.check(expect=3).gate()["diagnostics"]}
    assert 'lend = [".env.test"]' in found["file-withheld"]
    assert "no-listing" in found and "services = [" in found["loopback-private"]


def test_a_set_up_that_lacks_an_ignored_file_is_told_of_it(project):
    service = 'services.db = { run = "sleep 60", ready = "true", setup = "cat seeds.sql" }'
    project.configure(f'{service}\ngates.a = {{ run = "true", services = ["db"] }}')
    assert "file-withheld" in project.commit({".gitignore": "*.sql", "seeds.sql": ""}).check(expect=3).ids
