"""What users write, damaged at random and past the limits: an answer or a clear refusal, and no crash or hang."""

import json
from contextlib import suppress

import pytest

from scripts.abuse.scenes import Scene
from tests.abuse.mangling import DEEP, in_bytes, in_json
from tests.graph.trees import Repository
from truegreen.config.globs import matcher
from truegreen.config.load import CONFIG, load_policy
from truegreen.config.selectors import parse_selector
from truegreen.features.coverage.python.source import PythonSource, Unreadable
from truegreen.features.rules.judge import judge_rules
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS
from truegreen.sandbox.containers.devcontainer import read_devcontainer
from truegreen.sandbox.containers.dockerfile import Build, BuildInputs, sources
from truegreen.syntax.sourcemaps import read_map

DOCKERFILE = b"""# escape=\\
FROM node AS a
COPY --chown=1 ["a b", "src/*.[jt]s", "/app/"]
RUN --mount=type=bind,source=lock,target=/l \\
  true
ADD <<END /x
text
END
"""
DOCUMENTS = {
    "json": b'{"jobs": [{"name": "a", "at": 1.5}, {"name": "b", "on": [true, null]}]}',
    "yaml": b"base: &b {at: 2020-01-02}\njobs:\n  - name: a\n    <<: *b\n  - name: b\n    on: !!set {x, y}\n",
    "toml": b'[[jobs]]\nname = "a"\nat = 2020-01-02\n[[jobs]]\nname = "b"\non = { x = [1.5, inf] }\n',
}


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    return Repository(tmp_path_factory.mktemp("inputs"))


def judged(repository, files, wanted):
    rule = 'rules.r{} = {{ values = "{}#jobs[*].name", equals = {} }}'
    config = "\n".join(rule.format(number, path, json.dumps(wanted)) for number, path in enumerate(files))
    rules = load_policy(CONFIG, config.encode(), RUNNERS).rules
    return judge_rules(rules, repository.tree(files), repository.cache, {}, CONFIG)


def test_a_config():
    refused = 0
    for content in in_bytes(Scene().config.encode(), 600):
        try:
            load_policy(CONFIG, content, RUNNERS)
        except Refusal as refusal:
            refused += 1
            assert {(found.id[:7], found.path) for found in refusal.diagnostics} == {("config-", CONFIG)}
    assert refused > 300


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"#" * (4 * 2**20 + 1), "over 4 MiB"),
        (b"budget = " + DEEP, "nested too deeply"),
        (b"budget" + b".a" * 3000 + b" = 1", "nested too deeply"),
        (b"budget = " + b"9" * 5000, "digits"),
        ('gates.a.run = "true"'.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(5),
)
def test_a_config_past_a_limit(content, cause):
    with pytest.raises(Refusal, match=cause):
        load_policy(CONFIG, content, RUNNERS)


@pytest.mark.parametrize("glob", ["{1..999999999}", "{a,b}" * 40])
def test_braces_past_the_limit(glob):
    with pytest.raises(Refusal, match="more than 10,000"):
        matcher((glob,))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_a_selector_is_read_whole_or_refused():
    sound = b"""a.js#module.exports.apps[script~^dist/[a-z]+\\]][on!='x y'][-1]."k.k"(0)[*].@keys"""
    for text in (content.decode(errors="replace") for content in in_bytes(sound, 2000)):
        with suppress(ValueError):
            found = parse_selector(text)
            assert f"{found.file}#{''.join(step.text for step in found.steps)}" == text


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_a_document_never_passes_for_what_it_does_not_hold(repository, kind):
    files = {f"{n}.{kind}": content for n, content in enumerate([DOCUMENTS[kind], *in_bytes(DOCUMENTS[kind], 60)])}
    entries = judged(repository, files, ["a", "b", "never"])
    assert entries[0].status == "fail"
    assert all(entry.status != "pass" and (entry.findings or entry.diagnostics) for entry in entries)


def test_documents_past_a_limit(repository):
    laughs = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n}, ' * 9}]\n" for n in range(20))
    merges = "".join(f"l{n + 1}: &l{n + 1} {{<<: [{f'*l{n}, ' * 9}]}}\n" for n in range(20))
    files = {
        "laughs.yaml": f"l0: &l0 x\n{laughs}jobs: *l20",
        "merges.yaml": f"l0: &l0 {{a: 1}}\n{merges}jobs: *l20",
        "circle.yaml": "jobs: &a [*a]",
        "large.yaml": "#" * (16 * 2**20 + 1),
        "wide.json": DOCUMENTS["json"].decode().encode("utf-16"),
        "latin.yaml": "jobs: [{name: é}]".encode("latin-1"),
        **{f"deep.{kind}": start + DEEP for kind, start in {"json": b"", "yaml": b"", "toml": b"a = "}.items()},
    }
    causes = ["aliases"] * 2 + ["too deeply", "over 16 MiB", "not UTF-8", "not UTF-8"] + ["too deeply"] * 3
    for entry, cause in zip(judged(repository, files, ["a"]), causes, strict=True):
        assert entry.status == "incomplete" and cause in repr(entry), cause


def test_a_documents_ending_may_be_in_capitals(repository):
    files = {f"a.{kind.upper()}": content for kind, content in DOCUMENTS.items()}
    assert [entry.status for entry in judged(repository, files, ["a", "b"])] == ["pass"] * 3


def test_manifests_that_nest_without_end_are_passed_over(project):
    files = dict.fromkeys(("pyproject.toml", "uv.lock"), b"a = " + DEEP) | {"a.py": "import b", "b.py": ""}
    files |= dict.fromkeys(("package.json", "package-lock.json", "tsconfig.json"), DEEP) | {"a.js": 'import "b";'}
    project.use("pytest").configure('gates.a = { each = ["a.*"], run = ["true", "{file}"] }').commit(files).check()
    assert project.write({"b.py": "1", "uv.lock": b"b = " + DEEP}).plan().files() == {"a.py", "a.js"}
    assert project.truegreen("why", "b.py").code == 0


@pytest.mark.parametrize("source", [b"x = " + DEEP, b"x = " + b"-" * 20_000 + b"1"], ids=range(2))
def test_python_that_nests_without_end_is_unreadable(source):
    with pytest.raises(Unreadable):
        PythonSource(source)


def test_a_source_map_leads_only_to_what_it_has():
    plain = {"version": 3, "sources": ["a"], "sourcesContent": ["x"], "names": ["n"], "mappings": "AAAAA,CAAC;;AACA,E"}
    sections = [{"offset": {"line": line, "column": 1}, "map": plain | {"ignoreList": [0]}} for line in (0, 9)]
    for sound in (plain, {"version": 3, "sections": sections}):
        assert read_map(json.dumps(sound).encode()).entries
        for content in in_json(json.dumps(sound).encode(), 400):
            with suppress(ValueError):
                found = read_map(content)
                assert found.entries == sorted(found.entries)
                assert all(e[2] < len(found.originals) and e[5] < len(found.names) for e in found.entries)


def test_a_dockerfile_takes_nothing_from_outside_its_context(repository):
    assert sources(DOCKERFILE) == ["a b", "lock", "src/*.[jt]s"]
    mangled = [*in_bytes(DOCKERFILE, 150), b"COPY " + DEEP]
    tree = repository.tree({f"{number}/Dockerfile": content for number, content in enumerate(mangled)} | {"lock": ""})
    for number, content in enumerate(mangled):
        assert not any(source.startswith(("/", "../")) for source in sources(content))
        assert BuildInputs(Build(f"{number}/Dockerfile"), tree, repository.cache).identity


def test_a_devcontainer(repository):
    build = {"dockerfile": "Dockerfile", "context": "..", "args": {"A": "1"}, "options": ["-m1g"]}
    sound = json.dumps({"build": build, "runArgs": ["--memory", "2g", "--cpus=1.5", "--pids-limit", "99"]}).encode()
    odd = [sound.replace(b"1.5", word) for word in (b"nan", b"inf", b"1e999")] + [sound.replace(b"2g", b"9" * 400)]
    files = {f"{number}/d.json": content for number, content in enumerate([sound, *odd, *in_json(sound, 150)])}
    tree = repository.tree(files)
    assert read_devcontainer(tree, "0/d.json").caps.memory == 2 * 2**30
    for path in files:
        try:
            found = read_devcontainer(tree, path)
        except Refusal as refusal:
            assert [(found.id, found.path) for found in refusal.diagnostics] == [("devcontainer-invalid", path)]
        else:
            assert not found.source.dockerfile.startswith(("/", "../")) and (found.caps.cpus or 1) < float("inf")
