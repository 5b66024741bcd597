"""A file is read as the tool that owns it reads it, or is refused by name."""

import pytest

from tests.graph.trees import Repository, reached
from truegreen.config.controls import Edit
from truegreen.config.load import CONFIG, PYPROJECT, load_policy
from truegreen.features.controls.change.faults import Fault
from truegreen.features.controls.diffs import unified_diff
from truegreen.features.controls.edits import StaleControl, apply_edits
from truegreen.features.rules.judge import judge_rules
from truegreen.model.verdict import Refusal
from truegreen.project.detection.layout import Layout
from truegreen.runners.registry import RUNNERS
from truegreen.syntax.faults import mutations_in
from truegreen.syntax.languages import language_of

# In Shift JIS, the second byte of 表 is a backslash.
WORDS = {"latin-1": "café", "cp1251": "меню", "shift_jis": "表", "utf-8": "café"}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("encodings"))


def python(encoding, code):
    return f"# coding: {encoding}\n{code}".encode(encoding)


def judged(repository, rule, files):
    policy = load_policy(CONFIG, f"[rules.one]\n{rule}".encode(), RUNNERS)
    [entry] = judge_rules(policy.rules, repository.tree(files), repository.cache, {}, CONFIG)
    return entry


@pytest.mark.parametrize(("encoding", "word"), WORDS.items())
def test_rules_and_the_graph_heed_a_coding_line(repository, encoding, word):
    files = {"menu.py": python(encoding, f'NAMES = ["{word}"]\nimport {word}\n'), f"{word}.py": ""}
    rules = {
        f'values = "menu.py#NAMES"\nequals = ["{word}"]': "pass",
        f'values = "menu.py#NAMES"\ndisjoint_from = ["{word}"]': "fail",
        f'in = "menu.py"\nforbid = {{ string = "{word}" }}': "fail",
        f'in = "menu.py"\nrequire = {{ text = "import {word}" }}': "pass",
    }
    assert {rule: judged(repository, rule, files).status for rule in rules} == rules
    assert reached(repository.graph(files)) == {f"{word}.py"}


@pytest.mark.parametrize(("encoding", "word"), WORDS.items())
def test_edits_and_faults_keep_the_encoding(encoding, word):
    content = python(encoding, f'def {word}(n):\n    return "{word}" * n\n')
    assert [span.name for span in language_of("a.py").function_spans(content)] == [word]
    faults = [Fault("a.py", one, content) for one in mutations_in("a.py", content, {3})]
    assert {fault.edited for fault in faults} == {
        python(encoding, f"def {word}(n):\n    return None\n"),
    }
    [fault] = faults
    assert apply_edits([fault.as_edit()], {"a.py": content}) == {"a.py": fault.edited}
    assert f'-    return "{word}" * n' in unified_diff({"a.py": content}, {"a.py": fault.edited})


def test_an_edit_that_the_encoding_cannot_hold_is_stale():
    with pytest.raises(StaleControl, match="encoding"):
        apply_edits([Edit(file="a.py", replace="1", with_='"表"')], {"a.py": python("ascii", "A = 1\n")})


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ('values = "a.py#A"\ndisjoint_from = ["é"]', {"a.py": b'\n\nA = ["\xe9"]\n'}),
        ('in = "a.py"\nforbid = { string = "é" }', {"a.py": b'# coding: unheard-of\nA = "e"\n'}),
        ('values = "a.json#"\ndisjoint_from = ["x"]', {"a.json": '["y"]'.encode("utf-16")}),
        ('in = ".env"\nrequire = { text = "A=1" }', {".env": "A=1".encode("utf-16")}),
    ],
)
def test_a_rule_is_incomplete_on_a_file_that_its_owner_may_not_read(repository, rule, files):
    assert judged(repository, rule, files).status == "incomplete"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_manifests_are_read_by_their_byte_order_mark(repository, encoding):
    files = {
        "a.ts": 'import "~/b";',
        "lib/b.ts": "",
        "tsconfig.json": '{"compilerOptions": {"paths": {"~/*": ["./lib/*"]}}}\r\n'.encode(encoding),
        "requirements.txt": "pytest==8\r\n".encode(encoding),
    }
    assert "lib/b.ts" in reached(repository.graph(files))
    assert Layout(repository.tree(files)).text(["requirements.txt"]) == "pytest==8\r\n"


def test_a_config_in_utf16_is_refused_and_not_passed_over():
    with pytest.raises(Refusal, match="not UTF-8"):
        load_policy(PYPROJECT, '[tool.truegreen.gates.a]\nrun = "false"\n'.encode("utf-16"), RUNNERS)
