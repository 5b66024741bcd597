"""The value of a passed-in variable reaches no log, record, report, kept file or shared ledger."""

import base64
import gzip
import hashlib
import json
import zipfile
from urllib.parse import quote_plus

import pytest

from truegreen.features.coverage.secret_captures import hide_in_captures
from truegreen.git.repository import Repository
from truegreen.ledger.packs import unpacked
from truegreen.model.plan import Action, GateEntry
from truegreen.model.verdict import Diagnostic
from truegreen.sandbox.variables import variable_fingerprints
from truegreen.state.cache import Cache
from truegreen.state.secrets import Secrets

TOKEN = "zq7Kx-9fWm2Lp-4Rt8Vb-Hn3Jc6"
ODD = 'pa"ss wö/rd\\9&<x>'


@pytest.mark.parametrize(
    ("value", "printed", "shown"),
    [
        (TOKEN, f"a{TOKEN}b {TOKEN}", "a***b ***"),
        (TOKEN, f"'{TOKEN[:7]}...{TOKEN[-6:]}'", "'***...***'"),
        (TOKEN, f"{TOKEN[:13]}\n{TOKEN[13:]}", "***\n***"),
        (TOKEN, base64.b64encode(f"me:{TOKEN}".encode()).decode(), "bWU6***"),
        (ODD, f"{json.dumps(ODD)} {ODD!r} ?key={quote_plus(ODD)}", "\"***\" '***' ?key=***"),
        ("first-line-1\nsecond-line-2\n}", "E first-line-1\nE second-line-2\n}", "E ***\nE ***\n}"),
        ("db://app:hunter2@localhost/app", "password hunter2 on localhost", "password *** on localhost"),
        ("4711", "pin \x1b[31m4711\x1b[0m of 147110", "pin \x1b[31m***\x1b[0m of 147110"),
        *((value, f"a {value} b", f"a {value} b") for value in ("1", "true", "production", "/usr/bin", "cart")),
        ("src/cart/prices.py:secret", "at src/cart/prices.py", "at src/cart/prices.py"),
    ],
)
def test_what_is_hidden(value, printed, shown):
    assert Secrets([value], "src/cart/prices.py").hidden_in(printed) == shown


def test_a_record_keeps_its_ids_and_verdicts():
    def gate(message):
        problem = Diagnostic("timeout", message)
        return GateEntry(name="a", base="0123456789abcdef", action=Action.SKIP, diagnostics=[problem])

    secrets = Secrets(["0123456789abcdef", "timeout", "skip"])
    assert secrets.hidden_in(gate("skip 0123456789abcdef")) == gate("*** ***")


LEAKY = """
    import gzip, os, sys, time, zipfile, pytest
    TOKEN = os.environ["TOKEN"]

    @pytest.mark.parametrize("token", [TOKEN])
    def test_call(token, tmp_path, capsys):
        with capsys.disabled():
            for part in ("slowly " + token[:10], token[10:20], token[20:] + " " + os.environ["FLAG"]):
                print(part, end="", flush=True)
                time.sleep(0.1)
        kept = os.environ["TRUEGREEN_ARTIFACTS"]
        with zipfile.ZipFile(f"{kept}/trace.zip", "w", zipfile.ZIP_DEFLATED) as trace:
            trace.writestr("network", f"Bearer {token}")
        (tmp_path / f"{token}.gz").write_bytes(gzip.compress(token.encode()))
        open("tracked", "w").write(token)
        assert token == "other"
"""


def test_a_failing_run_leaves_no_trace_of_the_value(project):
    project.use("pytest").configure('sandbox.env = ["TOKEN", "FLAG"]\ngates.unit.runner = "pytest"')
    project.commit({"test_call.py": LEAKY, "tracked": ""})
    result = project.check(expect=1, TOKEN=TOKEN, FLAG="1", GITHUB_ACTIONS="true")
    assert result.gate()["tests"][0]["failures"][0]["title"] == "test_call[***]"
    assert "slowly *** 1" in (result.run_dir / "logs/unit.log").read_text()
    assert zipfile.ZipFile(result.run_dir / "artifacts/unit/trace.zip").read("network") == b"Bearer ***"
    [packed] = result.run_dir.rglob("*.gz")
    assert gzip.decompress(packed.read_bytes()) == b"***"
    texts = [result.text, project.truegreen("show", "--format", "junit").text]
    for path in result.run_dir.rglob("*"):
        texts += [str(path), path.read_text(errors="replace") if path.is_file() else ""]
    assert [text for text in texts if TOKEN[:8] in text or TOKEN[-8:] in text] == []


def test_the_shared_ledger_gets_the_passes_and_not_the_value(project):
    config = """
        ledger.url = "../store"
        sandbox.env = ["TOKEN"]
        gates.bundle = { run = "echo $TOKEN | gzip > app.gz", outputs = ["app.gz"] }
        gates.unit.runner = "node"
    """
    test = 'require("node:test")("a", () => require("node:fs").existsSync(`cache/${process.env.TOKEN}`));'
    project.configure(config).commit({"a.test.js": test}).env["TOKEN"] = TOKEN
    published = project.check("--all", "--publish")
    assert published.ids == {"outputs-not-published"}
    [file] = (project.base / "store").glob("*/*")
    pack = unpacked(file.read_bytes(), "published", published.json["tree"])
    assert [proof.gate for proof in pack.proofs] == ["unit"] and TOKEN not in repr(pack)
    assert project.clone("other").plan("unit").files("run") == set()


def test_a_short_value_cannot_be_tried_against_a_shared_key(tmp_path, monkeypatch):
    monkeypatch.setattr("truegreen.sandbox.variables.SECRETS", Secrets(["4711", "4712", TOKEN]))

    def mark(machine, value):
        return variable_fingerprints({"NAME": value}, Cache(tmp_path / machine), is_shared=True)

    assert mark("here", "4711") == mark("here", "4711") != mark("here", "4712")
    assert mark("here", "4711") != mark("there", "4711")
    assert mark("here", TOKEN) == mark("there", TOKEN) != [("NAME", TOKEN)]
    assert mark("here", "true") == mark("there", "true")


def test_a_capture_loses_the_value_and_keeps_its_offsets(project, monkeypatch):
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    monkeypatch.setattr("truegreen.features.coverage.secret_captures.SECRETS", Secrets([TOKEN, "in-the-source"]))
    project.commit({"a.js": 'send("in-the-source", KEY)'})
    script = f'send("in-the-source", "{TOKEN}")'
    name = hashlib.sha256(script.encode()).hexdigest()
    project.write({f"../captures/texts/{name}": script, "../captures/0.json": json.dumps({"text": name})})
    folder = project.base / "captures"
    hide_in_captures(folder, Repository.at(project.root).store.tree(project.git("rev-parse", "HEAD^{tree}")))
    [kept] = (folder / "texts").iterdir()
    text = kept.read_text()
    assert len(text) == len(script) and "in-the-source" in text and TOKEN not in text
    assert json.loads((folder / "0.json").read_text())["text"] == kept.name == hashlib.sha256(text.encode()).hexdigest()
