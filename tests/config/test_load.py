"""Bad config names the file, the key, the cause and the nearest valid spelling."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs

from truegreen.config.gates import CommandGate, GateTable
from truegreen.config.load import load_policy
from truegreen.config.schema import Policy
from truegreen.model.verdict import Refusal
from truegreen.report.diagnostics import diagnostic_lines
from truegreen.runners.registry import RUNNERS


def errors(text, path="truegreen.toml"):
    with pytest.raises(Refusal) as raised:
        load_policy(path, text if isinstance(text, bytes) else text.encode(), RUNNERS)
    return "\n".join(diagnostic_lines(raised.value.diagnostics, ""))


def test_every_fault_is_reported_at_once():
    text = 'budget = "5m"\n[sandbox]\nengine = "bublewrap"\n[gates.a]\nrun = "x"\n[gates.b]\nrun = 3\nimputs = []\n'
    assert errors(text).splitlines() == [
        "truegreen.toml:1: budget: expected `number`, got `string` [config-invalid]",
        "truegreen.toml:3: sandbox.engine: 'bublewrap' is not one of auto, bubblewrap, landlock, podman, docker, none"
        " [config-invalid]",
        "  Did you mean `bubblewrap`?",
        "truegreen.toml:7: gates.b.run: expected `string | array`, got `integer` [config-invalid]",
        "truegreen.toml:8: gates.b.imputs: unknown key [config-invalid]",
        "  Did you mean `inputs`?",
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[gates.a", "not valid TOML"),
        (b"# caf\xe9\n", "Save it as UTF-8"),
        ("[gate.a]", "Did you mean `gates`?"),
        ('coverage = { sources = ["a"], brances = 90 }', "Did you mean `branches`?"),
        ("coverage.branches = 90", "coverage: this needs `sources`"),
        ('push.closed = { zone = "UTC", from = "01:00", to = "02:00", day = [] }', "Did you mean `days`?"),
        ("[gates.a]", "exactly one of `run` and `runner`"),
        ('gates.a = { run = "x", runner = "node" }', "exactly one"),
        ('gates.a.run = " "', "not blank"),
        ("gates.a.run = []", "not empty"),
        ('gates.a.runner = "vitset"', "Did you mean `vitest`?"),
        ('gates."../a".run = "x"', "cannot name a gate"),
        ('gates.a = { run = "x", timeout = 0 }', "gates.a.timeout"),
        ('gates.a = { run = "x", timeout = nan }', "gates.a.timeout"),
        ('gates.a = { run = "x", tests = ["t"] }', "only for a gate with a `runner`"),
        ('gates.a = { run = "x {file}", each = ["*"] }', "list form"),
        ('gates.a = { run = ["x"], each = ["*"] }', "go together"),
        ('gates.a = { run = ["x", "{files}"] }', "Add `each`"),
        ('gates.a = { run = "x {files}" }', "list form"),
        ('gates.a = { run = ["x", "{files}", "{file}"], each = ["*"] }', "not both"),
        ('gates.a = { run = ["x", "--in={files}"], each = ["*"] }', "one whole word"),
        ('gates.a = { run = ["x", "{files}", "{files}"], each = ["*"] }', "one whole word"),
        ('gates.a = { run = ["{files}"], each = ["*"] }', "after the program"),
        ('gates.a = { run = ["x", "{files}"], each = ["*"], fix = ["x"] }', "gates.a.fix"),
        ('gates.a = { run = ["x", "{files}"], each = ["*"], fix = "x" }', "list form"),
        ('gates.a = { run = "x", fix = ["x", "{files}"] }', "Add `each`"),
        ('gates.a = { runner = "node", fix = "x" }', "only for a gate with `run`"),
        ('gates.a = { run = "x", self_contained = true }', "only for a gate with `each`"),
        ('gates.a = { run = "x", needs = ["biuld"] }\ngates.build.run = "x"', "Did you mean `build`?"),
        ('gates.a = { run = "x", needs = ["b"] }\ngates.b = { run = "x", needs = ["a"] }', "need each other"),
        ('gates.a = { run = "x", outputs = ["../out/**"] }', "not a path in the tree"),
        ('gates.a = { run = "x", dir = "/etc" }', "not a path in the tree"),
        ('gates.a = { run = "x", caches = [".git"] }', "not a path in the tree"),
        ('gates.a = { run = "x", triggers = ["t"] }', "only a full gate"),
        ('gates.a = { runner = "node", outputs = ["t"] }', "cannot have outputs"),
        ('sandbox.lend = [".env*", "!.env"]', "an exclusion"),
        ('sandbox.lend = ["../*"]', "not a path in the tree"),
        ('gates.a = { run = "x", caches = [".cache*"] }', "plain paths"),
        ('sandbox.env = ["GIT_DIR"]', "write to your repository"),
        ('sandbox.env = ["A=1"]', "not a variable's name"),
        ('select.quarantine = { "a.test.js" = "" }', "not blank"),
    ],
)
def test_a_fault(text, said):
    assert said in errors(text)


def test_pyproject():
    assert load_policy("pyproject.toml", b'[project]\ndependencies = ["truegreen"]', RUNNERS) is None
    assert "pyproject.toml:2: tool.truegreen.bugdet" in errors("[tool.truegreen]\nbugdet = 1", "pyproject.toml")


def test_a_file_as_windows_saves_it_means_the_same():
    text = '[gates.a]\nrun = """\necho é\necho b\n"""\n'
    saved = b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()
    assert load_policy("truegreen.toml", saved, RUNNERS) == Policy(gates={"a": CommandGate(run="echo é\necho b\n")})


WORDS = st.sampled_from(["", "a", "..", "!", "{file}", "node", "full", "\0"])
VALUES = WORDS | st.integers(-1, 2) | st.booleans() | st.lists(WORDS | st.integers(0, 1), max_size=2)


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.dictionaries(st.sampled_from([field.name for field in structs.fields(GateTable)]), VALUES, max_size=3))
def test_any_gate_is_either_usable_or_refused_with_a_reason(table):
    text = "[gates.a]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
    try:
        gate = load_policy("truegreen.toml", text.encode(), RUNNERS).gates["a"]
    except Refusal as refusal:
        assert refusal.diagnostics
        assert all(found.message.startswith("gates.a") for found in refusal.diagnostics)
    else:
        assert hasattr(gate, "run") != hasattr(gate, "runner")
