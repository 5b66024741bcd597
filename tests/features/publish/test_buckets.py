"""The shared ledger in SeaweedFS, and in small servers of our own for what that cannot show. All are on loopback."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scripts.object_store import BUCKET, ObjectStore, object_store
from tests.features.shards.machines import EACH, FILES, ran
from truegreen.ledger import buckets
from truegreen.ledger.buckets import BucketStore, sign_in

SPY = "[gates.spy]\nrun = 'env; cat /proc/[0-9]*/environ; true'\n"


def test_seaweedfs(project, tmp_path, monkeypatch):
    with object_store(tmp_path / "seaweedfs") as server:
        writer, reader = server.variables("writer"), server.variables("reader")
        project.configure(f'{SPY}{EACH}[ledger]\nurl = "s3://{BUCKET}/team/app"\ntimeout = 60\n').commit(FILES)
        refused = project.check("--publish", **reader)
        assert refused.ids == {"not-published"} and "HTTP 403" in refused.out
        published = project.check("--all", "--publish", **writer)
        name = published.json["published"]
        assert [one["path"] for one in server.client().list("team").collect()] == [f"team/app/{name}"]
        assert "PATH=" in (published.run_dir / "logs/spy.log").read_text()

        def requests_of_a_fresh_clone(clone):
            server.requests.clear()
            assert ran(project.clone(clone).check(**reader)) == set()
            return list(server.requests)

        assert requests_of_a_fresh_clone("few") == ["GET"]
        project.commit({f"checks/more{n}.sh": "exit 0\n" for n in range(20)}).check("--publish", **writer)
        assert requests_of_a_fresh_clone("many") == ["GET"]
        for n in range(3):
            project.commit({"README.md": f"{n}\n"})
        assert requests_of_a_fresh_clone("behind").count("GET") == 2

        wrong = project.clone("wrong").plan(**reader | {"AWS_SECRET_ACCESS_KEY": "dummy-wrong"})
        assert wrong.ids == {"ledger-unavailable"} and len(ran(wrong)) == 27
        kept = [path for path in project.base.glob("state*/**/*") if path.is_file()]
        assert not [path for path in kept if b"dummy-" in path.read_bytes()]
        assert "dummy-" not in refused.text + published.text + wrong.text

        for variable, value in writer.items():
            monkeypatch.setenv(variable, value)
        store = BucketStore(f"s3://{BUCKET}/other", 60)
        assert [store.create("a", b"first"), store.create("a", b"second")] == [True, False]
        assert [store.get("a", 5), store.get("a", 4), store.get("b", 5)] == [b"first", b"", None]


def test_a_silent_or_absent_store_changes_no_verdict(project):
    project.configure('[gates.lint]\nrun = "test -e good"\n[ledger]\nurl = "s3://ledger"\ntimeout = 0.3\n').commit()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        variables = ObjectStore(silent.getsockname()[1]).variables("writer")
        assert "ledger-unavailable" in project.check(expect=1, **variables).ids
        passed = project.commit({"good": ""}).check("--publish", **variables)
        assert passed.ids == {"ledger-unavailable", "not-published"}
    assert project.clone("fresh").check(**variables).ids == {"ledger-unavailable"}


@contextmanager
def plain_server():
    """Keeps what is put under a path, but only on the condition that the path is new."""
    held, seen = {}, []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content = held.get(self.path.partition("?")[0])
            self.answer(404 if content is None else 200, content or b"")

        do_HEAD = do_GET

        def do_PUT(self):
            content, path = self.rfile.read(int(self.headers["Content-Length"])), self.path.partition("?")[0]
            is_create = self.headers["If-None-Match"] == "*" or self.headers["x-goog-if-generation-match"] == "0"
            self.answer(201 if is_create and held.setdefault(path, content) is content else 412, b"")

        def answer(self, status, content):
            seen.append(f"{self.path} {self.headers}")
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("ETag", '"1"')
            self.send_header("Last-Modified", self.date_time_string())
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("scheme", "endpoint", "credentials"),
    [
        ("gs", "GOOGLE_BASE_URL", {"GOOGLE_BEARER_TOKEN": "dummy-token"}),
        (
            "az",
            "AZURE_STORAGE_ENDPOINT",
            {"AZURE_STORAGE_ACCOUNT_NAME": "a", "AZURE_STORAGE_SAS_TOKEN": "sig=dummy-token"},
        ),
    ],
)
def test_the_other_clouds(project, scheme, endpoint, credentials):
    project.configure(f'[gates.lint]\nrun = "true"\n[ledger]\nurl = "{scheme}://ledger/app"\ntimeout = 60\n').commit()
    with plain_server() as (url, seen):
        project.env |= {endpoint: url, **credentials}
        assert project.check("--publish").json["published"]
        assert project.clone("fresh").check().gate()["action"] == "reuse"
        assert all("dummy-token" in request for request in seen)
    gone = project.clone("late").check()
    assert gone.ids == {"ledger-unavailable"} and "dummy-token" not in gone.text


@pytest.mark.parametrize("scheme", ["s3", "gs", "az"])
def test_without_whole_credentials_no_client_goes_looking(scheme, monkeypatch):
    """The client has dummy keys all the same, so that it would not look elsewhere even if this were broken."""
    halves = {"AWS_ACCESS_KEY_ID": "x", "AWS_SECRET_ACCESS_KEY": "", "AWS_ROLE_ARN": "x", "AZURE_CLIENT_ID": "x"}
    assert sign_in(scheme, {}) == sign_in(scheme, halves | {"GOOGLE_BEARER_TOKEN": ""}) == {"skip_signature": True}
    monkeypatch.setattr(buckets, "sign_in", lambda scheme, _: sign_in(scheme, {}))
    with plain_server() as (url, seen):
        variables = dict.fromkeys(("AWS_ENDPOINT_URL", "GOOGLE_BASE_URL", "AZURE_STORAGE_ENDPOINT"), url)
        secrets = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "GOOGLE_BEARER_TOKEN", "AZURE_STORAGE_TOKEN")
        for name, value in (variables | dict.fromkeys(secrets, "dummy") | {"AZURE_STORAGE_ACCOUNT_NAME": "a"}).items():
            monkeypatch.setenv(name, value)
        assert BucketStore(f"{scheme}://ledger", 60).get("a", 1) is None
    assert len(seen) == 1 and "dummy" not in seen[0]
