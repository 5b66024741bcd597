"""One table of `[workspace]` stands for a gate in each package."""

import random
from functools import partial

import pytest

from truegreen.config.gates import CommandGate
from truegreen.config.load import load_policy
from truegreen.config.package_gates import with_package_gates
from truegreen.config.workspace.expansion import labels_of
from truegreen.config.workspace.tables import Member
from truegreen.context.policy import all_needs
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

CONFIG = """
[workspace.gates.build]
script = "build"
run = "npm run build"
outputs = ["dist/**", "!dist/cache/**"]
needs = ["^build"]

[workspace.gates.test]
script = "test"
run = "npm test"
needs = ["^build"]

[workspace.gates.vitest]
replaces = "test"
where = "vitest run"
runner = "vitest"
needs = ["^build", "build"]
"""


class Packages:
    def __init__(self, members, files=()):
        self._members = members
        self._files = files

    def members(self, roots):
        return self._members

    def files_in(self, folder):
        return (path.removeprefix(f"{folder}/") for path in self._files if path.startswith(f"{folder}/"))


def member(name, uses="", requires="", **scripts):
    folders = [tuple(f"p/{one}" for one in names.split()) for names in (f"{uses} {requires}", requires)]
    return Member(folder=f"p/{name}", name=name, scripts=scripts, uses=folders[0], requires=folders[1])


def load(text, *members, files=()):
    expand = partial(with_package_gates, packages=Packages(members, files), runners=RUNNERS)
    return load_policy("truegreen.toml", text.encode(), RUNNERS, expand)


def needs(policy):
    return {name: list(gate.needs) for name, gate in policy.gates.items()}


def test_each_package_gets_its_gates_after_the_builds_that_it_depends_on():
    policy = load(
        CONFIG,
        member("core", build="tsc", test="vitest run"),
        member("types", uses="core", typecheck="tsc"),
        member("ui", uses="types", test="vitest run && node smoke.js"),
    )
    assert needs(policy) == {"build:core": [], "vitest:core": ["build:core"], "test:ui": ["build:core"]}
    assert policy.gates["build:core"].outputs == ("p/core/dist/**", "!p/core/dist/cache/**")
    assert policy.gates["test:ui"] == CommandGate(run="npm test", dir="p/ui", needs=("build:core",))
    assert policy.packages.groups["test"] == ("vitest:core", "test:ui")
    assert policy.packages.unchecked == ("p/types",)


def test_a_tables_name_stands_for_its_gates_in_a_plain_gate():
    members = [member("a", build="x", test="x"), member("b", build="x")]
    policy = load(f'{CONFIG}[gates.e2e]\nrun = "x"\nneeds = ["build"]', *members)
    assert policy.gates["e2e"].needs == ("build:a", "build:b")
    assert policy.gates["build:b"].outputs
    assert not load(CONFIG, *members).gates["build:b"].outputs


def test_dir_skip_and_having_choose_packages_and_a_skipped_one_is_not_warned_of():
    text = """
    [workspace]
    skip = ["p/d"]
    [workspace.gates.unit]
    dir = "p/{a,b,c,d}"
    skip = ["p/b"]
    having = ["**/test_*.py"]
    runner = "pytest"
    inputs = ["src/**", "/shared/**", "!/shared/x"]
    """
    files = [f"p/{name}/tests/test_a.py" for name in "abde"]
    policy = load(text, *(member(name, test="x") for name in "abcde"), files=files)
    assert list(policy.gates) == ["unit:a"]
    assert policy.gates["unit:a"].inputs == ("p/a/src/**", "shared/**", "!shared/x")
    assert policy.packages.unchecked == ("p/c", "p/e")


def test_a_folders_name_is_no_glob():
    policy = load(CONFIG, member("[a]", build="x", test="vitest run"))
    [build] = policy.packages.groups["build"]
    assert policy.gates[build].outputs[0] == r"p/\[a\]/dist/**"
    assert policy.gates[build].dir == "p/[a]"


def test_every_package_has_a_label_of_its_own():
    labels = labels_of(["p/ui", "apps/core", "p/core", "a-b/c", "a/b-c", "a/b/c", "A/B/C"])
    assert [labels[folder] for folder in ("p/ui", "apps/core", "p/core")] == ["ui", "apps-core", "p-core"]
    assert len({label.lower() for label in labels.values()}) == len(labels)


def test_a_circle_is_ordered_by_what_is_shipped_and_tests_wait_for_all_of_it():
    policy = load(CONFIG, member("core", uses="kit", build="x", test="x"), member("kit", requires="core", build="x"))
    assert needs(policy) == {"build:core": [], "build:kit": ["build:core"], "test:core": ["build:kit"]}


@pytest.mark.parametrize("seed", range(30))
def test_any_dependencies_give_an_order_in_which_a_test_has_every_build_that_it_uses(seed):
    chance = random.Random(seed)
    names = list("abcdefg")
    uses = {name: [other for other in names if other != name and chance.random() < 0.25] for name in names}
    members = []
    for name in names:
        shipped = [other for other in uses[name] if chance.random() < 0.5]
        members.append(member(name, " ".join(uses[name]), " ".join(shipped), build="x", test="x"))
    policy = load(CONFIG, *members)
    for name in names:
        reached = list(uses[name])
        for used in reached:
            reached.extend(other for other in uses[used] if other not in reached)
        assert {f"build:{used}" for used in reached if used != name} <= set(all_needs(policy, f"test:{name}"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('script = "tset"\nrun = "x"', "workspace.gates.a: this applies to no package"),
        ('run = "x"\nneeds = ["^biuld"]', "workspace.gates.a.needs: there is no table 'biuld'"),
        ('run = "x"\nneeds = ["nope"]', "workspace.gates.a.needs: there is no gate 'nope'"),
        ('run = "x"\nneeds = ["a"]', "workspace.gates.a.needs: gates need each other"),
        ('run = "x"\nwhere = "x"', "workspace.gates.a.where: this goes with `replaces`"),
        ('run = "x"\nreplaces = "a"', "workspace.gates.a.replaces: 'a' is no table"),
        ('run = "x"\noutputs = ["../x"]', "workspace.gates.a.outputs: 'p/one/../x' is not a path"),
        ('runner = "vitets"', "workspace.gates.a.runner: 'vitets' is not one of"),
        ('script = "test"', "workspace.gates.a: a gate needs exactly one of"),
        ('run = "x"\n[gates.a]\nrun = "x"', "workspace.gates.a: [gates.a] has this name too"),
        ('run = "x"\n[gates."a:one"]\nrun = "x"', "workspace.gates.a: its gate 'a:one' has the name of another"),
    ],
)
def test_a_fault_is_told_once_and_of_the_table(text, said):
    with pytest.raises(Refusal) as raised:
        load(f"[workspace.gates.a]\n{text}", member("one", test="x"), member("two", test="x"))
    [problem] = raised.value.diagnostics
    assert problem.message.startswith(said)
