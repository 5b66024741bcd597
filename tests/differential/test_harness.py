"""The differential test can fail, and leaves none of its features unused."""

import shlex
from dataclasses import replace
from random import Random

from tests.differential.edits import random_edit
from tests.differential.features import catalog, javascript, python
from tests.differential.files import changed
from tests.differential.generate import generate
from tests.differential.history import Recipe
from tests.differential.report import play
from tests.differential.runners import RUNNERS, RUNTIMES


def use_gate(monkeypatch, gate):
    runner = RUNNERS["command"]
    styles = [replace(style, gate=gate) for style in runner.styles]
    monkeypatch.setitem(RUNNERS, "command", replace(runner, styles=styles))


def designs(count):
    for runner in RUNNERS.values():
        for name, runtime in RUNTIMES.items():
            styles = [style for style in runner.styles if name not in style.not_on]
            for seed in range(count) if runtime.language == runner.language else ():
                yield generate(Random(f"{name} {seed}"), runner, styles[seed % len(styles)], runtime)


def test_a_gate_that_overlooks_the_sources_gives_a_false_pass(monkeypatch, tmp_path):
    use_gate(monkeypatch, 'run = "node scripts/test.js"\ninputs = ["README.md"]')
    recipe = Recipe("command", "node24", seed=1, edits=30)
    outcome = play(recipe, tmp_path, goes_on=lambda step: not step.is_false_pass)
    [finding] = outcome.findings
    assert finding.startswith("FALSE PASS: command on node24, seed 1\n")
    assert outcome.counts["false passes"] == 1
    assert shlex.split(finding)[-4:] == ["--replay", "1", "--edits", str(outcome.counts["edits"])]


def test_a_gate_that_always_fails_gives_a_false_block(monkeypatch, tmp_path):
    use_gate(monkeypatch, 'run = "false"')
    outcome = play(Recipe("command", "node24", seed=1, edits=0), tmp_path)
    [finding] = outcome.findings
    assert finding.startswith("FALSE BLOCK")
    assert (outcome.counts["false blocks"], outcome.counts["false passes"]) == (1, 0)


def test_a_crash_is_an_error_and_no_block(tmp_path):
    outcome = play(Recipe("command", "node24", seed=1, edits=1), tmp_path, truegreen=("sh", "-c", "exit 70"))
    [finding] = outcome.findings
    assert "truegreen crashed" in finding
    assert (outcome.counts["errors"], outcome.counts["checks"]) == (1, 0)


def test_every_feature_is_used_and_its_edits_apply():
    used = set()
    for design in designs(120):
        used.update(design.features)
        for _, _, changes in design.edits:
            assert changed(design.files, changes) != design.files
    features = javascript.HOPS + python.HOPS
    for groups in (*catalog.SOURCES.values(), *catalog.SCENES.values()):
        features += [feature for group in groups for feature in group.features]
    features += [scene for runner in RUNNERS.values() for style in runner.styles for scene in style.scenes]
    assert used == {feature.name for feature in features}


def test_a_seed_decides_the_edits():
    for design in designs(1):
        first, second = (random_edit(Random(5), design, design.files) for _ in range(2))
        assert first == second
