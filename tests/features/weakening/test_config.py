"""Which edits of the config weaken the check."""

from typing import get_args

import pytest
from msgspec import structs

from truegreen.config.load import load_policy
from truegreen.config.schema import WrittenPolicy
from truegreen.config.table import Table
from truegreen.features.weakening.config import losses
from truegreen.features.weakening.keys import COMPARISONS
from truegreen.runners.registry import RUNNERS

FILES = ["src/a.ts", "src/old/b.ts", "tests/a.test.ts", "tests/b.test.ts", "a.sh", "b.sh"]
CONFIG = """
budget = 100
[sandbox]
engine = "bubblewrap"
memory = "1GiB"
env = ["A"]
[gates.lint]
run = "eslint ."
[gates.shell]
each = ["*.sh"]
run = ["sh", "-n", "{file}"]
stage = "full"
[gates.unit]
runner = "vitest"
tests = ["tests/**"]
reuse = false
[select]
always = ["tests/a.test.ts"]
map = { "a.sh" = ["tests/a.test.ts", "tests/b.test.ts"] }
[coverage]
sources = ["src/**"]
branches = 90
critical = { "src/a.ts" = 95 }
[rules.timers]
in = ["src/**/*.ts"]
forbid = { call = ["setInterval", "setTimeout"] }
min = 2
[controls.trap]
file = "src/a.ts"
replace = "a"
with = "b"
caught_by = ["gate:unit", "tests/a.test.ts"]
[change]
min_caught = 80
[guards.rate]
kind = "spend"
call = "src/a.ts#f"
good = [1]
calls = 1
[push]
fast_forward = true
closed = { zone = "UTC", days = ["mon", "tue"], from = "09:00", to = "18:00" }
"""


def found(before, after):
    old, new = (load_policy("truegreen.toml", text.encode(), RUNNERS) for text in (before, after))
    return [f"{loss.kind} {loss}" for loss in losses(old, new, "truegreen.toml", FILES)]


def edited(old, new):
    assert CONFIG.count(old) == 1
    return CONFIG.replace(old, new)


def table(name):
    start = CONFIG.index(f"[{name}]")
    return CONFIG[start : CONFIG.index("\n[", start)]


def keys_of(kind, prefix=""):
    """A table that has a judge of its own is one key."""
    for field in structs.fields(kind):
        key, parts = prefix + field.encode_name, (field.type, *get_args(field.type))
        inner = next((part for part in parts if isinstance(part, type) and issubclass(part, Table)), None)
        if inner is None or key in COMPARISONS:
            yield key
        else:
            yield from keys_of(inner, f"{key}.*." if str in parts else f"{key}.")


def test_every_key_says_whether_it_can_weaken():
    """Give a new key its line in `check/weakening/keys.py`, if only to call it harmless."""
    assert set(keys_of(WrittenPolicy)) == set(COMPARISONS)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (table("gates.lint"), "", "removed gates.lint is removed"),
        (table("rules.timers"), "", "removed rules.timers is removed"),
        (table("guards.rate"), "", "removed guards.rate is removed"),
        (table("controls.trap"), "", "removed controls.trap is removed"),
        ('"gate:unit", ', "", 'narrowed controls.trap.caught_by loses "gate:unit"'),
        ("= 80", "= 10", "lowered change.min_caught was 80, and is 10"),
        ("[push]", '[ledger]\nurl = "/mnt/a"\n[push]', 'changed ledger was unset, and is "/mnt/a"'),
        (table("coverage"), "", "removed coverage is removed"),
        ("closed = ", "# ", "removed push.closed is removed"),
        ('"eslint ."', '"eslint ."\nstage = "full"', 'later gates.lint.stage was "commit", and is "full"'),
        ('"full"', '"manual"', 'later gates.shell.stage was "full", and is "manual"'),
        ('"eslint ."', '"eslint ."\ninputs = ["**", "!a.sh"]', 'narrowed gates.lint.inputs no longer matches "a.sh"'),
        ('"*.sh"', '"a.sh"', 'narrowed gates.shell.each no longer matches "b.sh"'),
        ('"tests/**"', '"tests/a.*"', 'narrowed gates.unit.tests no longer matches "tests/b.test.ts"'),
        ('"src/**"', '"src/*"', 'narrowed coverage.sources no longer matches "src/old/b.ts"'),
        ('"src/**/*.ts"', '"src/*.ts"', 'narrowed rules.timers.in no longer matches "src/old/b.ts"'),
        (', "setTimeout"', "", 'narrowed rules.timers.forbid.call loses "setTimeout"'),
        (', "tests/b.test.ts"', "", 'narrowed select.map loses {"a.sh": "tests/b.test.ts"}'),
        ("always = ", "# ", 'narrowed select.always no longer matches "tests/a.test.ts"'),
        (', "tue"', "", 'narrowed push.closed.days loses "tue"'),
        ("calls = 1", "calls = 1\nsaturated = [429]", "narrowed guards.rate.saturated loses 503, 504"),
        ("[select]", '[select]\nquarantine = { "a.sh" = "Slow" }', 'exempted select.quarantine gains "a.sh"'),
        ("min = 2", 'min = 2\nexcept = { "src/a.ts" = "Old" }', 'exempted rules.timers.except gains "src/a.ts"'),
        ("calls = 1", 'calls = 1\nwaive = { "no key" = "Later" }', 'exempted guards.rate.waive gains "no key"'),
        ("[coverage]", '[coverage]\nskipped = { "a::b" = "Slow" }', 'exempted coverage.skipped gains "a::b"'),
        ("reuse = false", "", "exempted gates.unit.reuse was false, and is unset"),
        ("= 90", "= 89.5", "lowered coverage.branches was 90, and is 89.5"),
        ("branches = 90", "", "lowered coverage.branches was 90, and is unset"),
        ("= 95", "= 50", "lowered coverage.critical for src/a.ts was 95, and is 50"),
        ("min = 2", "", "lowered rules.timers.min was 2, and is 1"),
        ('"bubblewrap"', '"auto"', 'opened sandbox.engine was "bubblewrap", and is "auto"'),
        ('"eslint ."', '"eslint ."\nengine = "none"', 'opened gates.lint.engine was "bubblewrap", and is "none"'),
        ("[sandbox]", '[sandbox]\nnetwork = "private"', 'opened sandbox.network was "none", and is "private"'),
        ('["A"]', '["A", "TOKEN"]', 'opened sandbox.env gains "TOKEN"'),
        ("memory = ", "# ", 'opened sandbox.memory was "1GiB", and is unset'),
        ("[sandbox]", '[sandbox]\ndrift = "warn"', 'off sandbox.drift was "block", and is "warn"'),
        ("fast_forward = true", "", "off push.fast_forward was true, and is false"),
        ("[push]", "[push]\ncheck = false", "off push.check was true, and is false"),
        ("[select]", '[select]\ntrust = "main"', 'changed select.trust was unset, and is "main"'),
    ],
)
def test_it_weakens_and_its_undoing_does_not(old, new, said):
    assert found(CONFIG, edited(old, new)) == [said]
    assert found(edited(old, new), CONFIG) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("budget = 100", "budget = 900"),
        ("[gates.lint]", "[gates.eslint]"),
        ('"*.sh"', '"a.sh", "b.sh"'),
        ('"eslint ."', '"eslint ."\ntimeout = 5\nnetwork = "none"'),
        ('"setInterval", "setTimeout"', '"setTimeout", "setInterval"'),
    ],
)
def test_it_does_not(old, new):
    assert found(CONFIG, edited(old, new)) == []


def test_a_changed_command_is_for_a_person_to_judge():
    assert found(CONFIG, edited("eslint .", "true")) == ['changed gates.lint.run was "eslint .", and is "true"']
