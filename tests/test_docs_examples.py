"""Each page is followed, block by block, in a copy of `examples/cart`.

| Block | Is |
|---|---|
| `toml` | Committed as the config, with the `DEFAULTS` that it lacks |
| `js` that starts with `// PATH`, `diff` | An edit |
| `sh`, `console` | Run, for the exit status and the output that the page shows |

Any other block must be listed in `CHECKED_BY`. Commands in the prose are parsed, and run too.
"""

import re
import shlex
import sys
import tomllib

import click
import pytest
from ruamel.yaml import YAML

from tests.support.manual import PAGES, ROOT, Block, Step, apply_diff, blocks, cart, prose, steps
from truegreen.cli.group import truegreen

# With the usual timeout, a busy machine could make a fault inconclusive.
DEFAULTS = {"gates": '[gates.node]\nrunner = "node"', "change": "[change]\ntimeout = 300"}
BUCKET = re.compile(r"s3://[\w/-]+")
# By page and first line, the test that takes the block from the page.
CHECKED_BY = {
    ("architecture.md", "Request -> TreeContext -> GateKey -> GatePlan -> GateResult -> LedgerUpdate"): (
        "test_structure.py::test_the_values_of_the_flow_are_frozen"
    ),
    ("browser.md", '// "Copy all" puts the notes on the real clipboard, as text and in the app\'s own format.'): (
        "test_docs_examples.py::test_the_driver_script_is_that_of_the_example_app"
    ),
    ("ci.md", "jobs:"): "test_docs_examples.py::test_the_workflow_can_be_called",
    ("ci.md", "truegreen:"): "setup/workflow/test_gitlab.py::test_the_script_keeps_the_verdict_and_writes_the_report",
    ("commands.md", "[  0.031] the snapshot took 0.019 s"): "cli/test_verbose.py::test_the_sample_in_the_manual",
    ("commands.md", "- repo: URL_OF_TRUEGREEN"): "test_docs_examples.py::test_pre_commit_is_given_our_hook",
    ("commands.md", "pre-commit:"): "setup/test_managers.py::test_the_lines_for_lefthook_hold_where_it_sees_no_changed",
    ("coverage-counting.md", "function save(order) {"): "test_docs_examples.py::test_each_line_is_as_proven_as_it_says",
    ("output.md", "cause: 82% of the time (45.0 s, 36 test files): the runner's coverage threshold needs every file"): (
        "check/test_causes.py::test_the_example_in_the_manual"
    ),
    ("sandbox.md", "abi <abi/4.0>,"): "sandbox/test_landlock.py::test_the_manual_has_the_profile_that_the_hint_gives",
}
GUIDES = [page for page in PAGES if any(block.language in ("sh", "console") for block in blocks(page))]


def only_block(page, start):
    [text] = [block.text for block in blocks(ROOT / "docs" / page) if block.text.startswith(start)]
    return text


def file_of(block):
    found = re.match(r"// (\S+\.\w+)\n", block.text)
    return found and found[1]


def is_followed(page, block):
    is_edit = block.language == "diff" or file_of(block)
    later = blocks(page)[blocks(page).index(block) :]
    return block.language in ("toml", "sh", "console") or (is_edit and any(one.language == "console" for one in later))


def follow(project, examples):
    for block in examples:
        if block.language == "toml":
            config = BUCKET.sub("../bucket", block.text)
            lacking = (text for table, text in DEFAULTS.items() if table not in tomllib.loads(config))
            project.configure("\n".join([config, *lacking])).commit()
        elif block.language == "diff":
            apply_diff(project, block.text)
        elif path := file_of(block):
            project.write({path: block.text})
        elif block.language in ("sh", "console"):
            for step in steps(block):
                take(project, step)


def take(project, step):
    if is_for_our_own_checkout(project, step.command):
        return
    result = project.run("bash", "-o", "pipefail", "-c", step.command)
    assert result.code == step.status, f"$ {step.command}\n{result.text}"
    assert step.shown is None or step.matches(result.out or result.err), f"$ {step.command}\n{result.text}"


def is_for_our_own_checkout(project, command):
    """These would install, or run this very test. What they name must be there."""
    match shlex.split(command, comments=True):
        case ["pipx", "install", source]:
            extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
            assert source in ("path/to/truegreen", *(f"path/to/truegreen[{extra}]" for extra in extras))
        case ["python3", "scripts/demo.py" | "scripts/test.py" as script]:
            assert re.search(rf"^ *python3 {script}", (ROOT / ".ci/run").read_text(), re.M)
        case [setting, "python3", "scripts/test.py", folder]:
            assert any(f'"{setting.partition("=")[0]}"' in path.read_text() for path in ROOT.glob(f"{folder}/*.py"))
        case [".venv/bin/python", "-m", module, *_]:
            usage = project.run(sys.executable, "-m", module, "--help", cwd=ROOT)
            assert usage.code == 0 and set(re.findall(r"--[\w-]+", command)) <= set(re.findall(r"--[\w-]+", usage.out))
        case _:
            return False
    return True


@pytest.mark.parametrize("page", GUIDES, ids=lambda page: page.name)
def test_a_guide_does_what_it_shows(project, page):
    examples = blocks(page)
    while examples[-1].language not in ("sh", "console"):
        examples.pop()
    follow(cart(project), examples)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "truegreen check --no-such-option\n"),
        ("sh", "pipx install truegreen\n"),
        ("console", "$ echo one\ntwo\n"),
        ("console", "$ echo one; echo two\none\n"),
        ("console", "$ echo FAIL\nFAIL\n"),
        ("console", "$ echo one\n...\none\n"),
        ("diff", "--- file\n-one\n+two\n"),
    ],
)
def test_a_wrong_example_is_noticed(project, language, text):
    with pytest.raises(AssertionError):
        follow(project.write({"file": "three\n"}), [Block(language, text)])


def test_no_example_goes_unchecked():
    others = [(page.name, block) for page in PAGES for block in blocks(page) if not is_followed(page, block)]
    assert [(name, block.text.partition("\n")[0].partition(" { jobs")[0]) for name, block in others] == [*CHECKED_BY]
    for file, _, name in (test.partition("::") for test in CHECKED_BY.values()):
        assert f"def {name}" in (ROOT / "tests" / file).read_text()


def is_whole(words):
    """The real CLI parses it, or raises. A command or an option that is only named may lack its argument."""
    command, context = truegreen, click.Context(truegreen)
    while isinstance(command, click.Group) and words:
        _, command, words = command.resolve_command(context, words)
    try:
        command.make_context("truegreen", words, context)
    except (click.MissingParameter, click.BadOptionUsage):
        return False
    return not isinstance(command, click.Group)


def test_the_commands_in_the_prose(project):
    """Each passes in a project that has some of everything."""
    names = "|".join(truegreen.list_commands(click.Context(truegreen)))
    spans = (span for page in PAGES for span in re.findall(r"`([^`\n]+)`", prose(page)))
    found = (re.fullmatch(rf"(?:\.venv/bin/)?truegreen (.+)|((?:{names}) --.+)", span) for span in spans)
    samples = {
        r" \[[^]]+\]|(?<=[A-Z])\.\.\.": "",
        r"\bPATH\b": "src/cart.js",
        r"\bSHELL\b": "bash",
        r"\bCMD\b": "true",
        r"\b(DIR|FOLDER)\b": "../run",
        r'"\$CI_\w+_SHA"': "HEAD~",
        "docs/": "../",
    }
    commands = set()
    for command in (match[1] or match[2] for match in found if match):
        for placeholder, sample in samples.items():
            command = re.sub(placeholder, sample, command)
        # A watch does not end by itself.
        if is_whole(shlex.split(command.partition(" >")[0])) and not command.startswith("watch"):
            commands.add(command)
    assert len(commands) > 25

    pages = (ROOT / "docs" / name for name in ("controls.md", "coverage.md", "shared-ledger.md"))
    config = [next(block.text for block in blocks(page) if block.language == "toml") for page in pages]
    config = BUCKET.sub("../bucket", "\n".join(config)).replace('[gates.unit]\nrunner = "node"', "", 1)
    guard = (ROOT / "examples/guards/truegreen.toml").read_text().split("\n\n")[1]
    rule = 'rules.apps = { values = "deploy.sh#APPS", equals = ["a"] }'
    guarded = {f"js/{path.name}": path.read_bytes() for path in ROOT.glob("examples/guards/js/*")}
    fixer = '[gates.format]\nrun = "true"\nfix = "true"'
    cart(project).configure(f"{rule}\n{config}\n{guard}\n{fixer}\n").commit({"deploy.sh": "APPS=(a)\n", **guarded})
    project.commit({"NOTES.md": ""}).check("--shard", "1/1", "--run-dir", "../run")
    for command in sorted(commands, key=lambda one: (one.startswith("gc"), one.startswith("init"), one)):
        take(project, Step(f"truegreen {command}", None))
        project.git("clean", "-qfd")


def test_the_driver_script_is_that_of_the_example_app():
    """The tests of the browser run that file."""
    assert only_block("browser.md", "// ") == (ROOT / "examples/notes/drivers/copy.js").read_text()


def test_the_workflow_can_be_called(project):
    [job] = YAML(typ="safe").load(only_block("ci.md", "jobs:"))["jobs"].values()
    assert cart(project).truegreen("ci").code == 0
    assert "workflow_call" in YAML(typ="safe").load(project.root / job["uses"])["on"]


def test_pre_commit_is_given_our_hook():
    [repository] = YAML(typ="safe").load(only_block("commands.md", "- repo:"))
    assert repository["hooks"] == [{"id": one["id"]} for one in YAML(typ="safe").load(ROOT / ".pre-commit-hooks.yaml")]


@pytest.mark.parametrize("marks", ["false", "true"])
def test_each_line_is_as_proven_as_it_says(project, marks):
    source = only_block("coverage-counting.md", "function save")
    test = """
        for (const name of ["check", "stamp", "warn", "write"]) globalThis[name] = () => {};
        require("node:test")("saves", () => require("./save.js")({ late: true }));
    """
    project.configure(f'coverage.sources = ["save.js"]\ncoverage.marks = {marks}\ngates.unit.runner = "node"')
    project.commit({"save.js": f"{source}module.exports = save;\n", "save.test.js": test})
    lcov = (project.truegreen("coverage", "--format", "json").run_dir / "coverage/lcov.info").read_text()
    counted = {int(line): count != "0" for line, count in re.findall(r"(?m)^DA:(\d+),(\d+)", lcov)}
    said = {number: "// unprovable" not in line for number, line in enumerate(source.split("\n"), 1) if "//" in line}
    assert {*said.values()} == {True, False}
    expected = dict.fromkeys(said, True) if marks == "true" else said
    assert {number: counted[number] for number in said} == expected
