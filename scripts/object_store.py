"""A SeaweedFS on loopback, for the tests and benchmarks of the shared ledger."""

import json
import re
import socket
import socketserver
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from scripts.toolchain import seaweedfs

BUCKET = "ledger"
_HOST = "127.0.0.1"
_ROLES = {"writer": ["Admin", "Read", "List", "Write"], "reader": ["Read", "List"]}
_STARTING_SECONDS = 120


@dataclass
class ObjectStore:
    """`requests` holds the method of each request that has come through `port`."""

    port: int
    requests: list[str] = field(default_factory=list)

    def variables(self, role: str) -> dict[str, str]:
        """The environment of a `writer` or a `reader`."""
        return {
            "AWS_ENDPOINT_URL": f"http://{_HOST}:{self.port}",
            "AWS_REGION": "us-east-1",
            "AWS_ACCESS_KEY_ID": f"dummy-{role}-id",
            "AWS_SECRET_ACCESS_KEY": f"dummy-{role}-secret",
        }

    def client(self) -> S3Store:
        endpoint, region, name, secret = self.variables("writer").values()
        return S3Store(
            BUCKET,
            config={"endpoint": endpoint, "region": region, "access_key_id": name, "secret_access_key": secret},
            client_options={"allow_http": True, "timeout": timedelta(seconds=20)},
            retry_config={"max_retries": 0},
        )


@contextmanager
def object_store(folder: Path) -> Iterator[ObjectStore]:
    """It keeps everything in `folder`, and is ready once a write has succeeded."""
    folder.mkdir(parents=True, exist_ok=True)
    identities = [
        {
            "name": role,
            "actions": actions,
            "credentials": [{"accessKey": f"dummy-{role}-id", "secretKey": f"dummy-{role}-secret"}],
        }
        for role, actions in _ROLES.items()
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": identities}))
    names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    settings = {
        **ports,
        "ip": _HOST,
        "ip.bind": _HOST,
        "dir": ".",
        "master.telemetry": "false",
        "master.peers": "none",  # No election to wait for.
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
        "filer.localSocket": "filer.sock",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
        "s3.config": "s3.json",
    }
    argv = [seaweedfs(), "-logtostderr", "server", "-s3", *(f"-{name}={value}" for name, value in settings.items())]
    with (folder / "log").open("wb") as log, _counting(ports["s3.port"]) as store:
        env = {"HOME": str(folder), "TMPDIR": str(folder)}
        server = subprocess.Popen(argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            _await_write(store, server, folder / "log")
            yield store
        finally:
            server.kill()
            server.wait()
            for name in names[1::2]:  # No option moves these.
                Path(f"/tmp/seaweedfs-{name.partition('.')[0]}-grpc-{ports[name]}.sock").unlink(missing_ok=True)


def _await_write(store: ObjectStore, server: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + _STARTING_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(BaseError, OSError):
            store.client().put("ready", bytes(2**16))
            return
        time.sleep(0.1)
    raise RuntimeError(f"SeaweedFS did not start:\n{log.read_text()[-4000:]}")


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [held.enter_context(socket.create_server((_HOST, 0))).getsockname()[1] for _ in range(count)]


@contextmanager
def _counting(port: int) -> Iterator[ObjectStore]:
    """A relay in front of the server, which notes each request."""

    def copy(source: socket.socket, target: socket.socket, requests: list[str]) -> None:
        with suppress(OSError):
            while data := source.recv(2**16):
                requests += (found.decode() for found in re.findall(rb"^([A-Z]+) /\S* HTTP/1", data))
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with suppress(OSError), socket.create_connection((_HOST, port)) as server:
                threading.Thread(target=copy, args=(self.request, server, store.requests), daemon=True).start()
                copy(server, self.request, [])

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    with Server((_HOST, 0), Relay) as relay:
        store = ObjectStore(relay.server_address[1])
        threading.Thread(target=relay.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield store
        finally:
            relay.shutdown()
