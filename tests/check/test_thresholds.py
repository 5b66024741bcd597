"""A runner's own coverage threshold applies whenever a change could move it."""

from tests.plan.reuse.projects import NODE, causes, node_test

GATE = """
    [gates.unit]
    runner = "node"
    args = ["--experimental-test-coverage", "--test-coverage-functions=100"]
"""
FILES = NODE | {
    "truegreen.toml": GATE,
    "README.md": "Hello\n",
    **{f"{name}.js": "export function one() { return 1; }\n" for name in "ab"},
    **{f"{name}.test.js": node_test(f'import {{ one }} from "./{name}.js";', "one();") for name in "ab"},
}
UNTESTED = {"a.js": FILES["a.js"] + "export function two() { return 2; }\n"}


def test_untested_code_blocks_and_the_plan_says_what_that_costs(project):
    project.commit(FILES).check()
    assert project.write({"README.md": "Changed\n"}).check().files() == set()
    plan = project.write(UNTESTED).plan()
    assert causes(plan)["b"] == "threshold"
    assert plan.reason("b.test.js")["detail"].endswith(" s of tests")
    assert 'thresholds = "full"' in project.truegreen("plan").out
    reproduce = project.check(expect=3).gate()["reproduce"]
    project.check(*reproduce.split()[2:], expect=3)
    project.check(expect=3)
    project.check("--base", "HEAD", expect=3)


def test_a_gate_may_leave_its_threshold_to_full_runs(project):
    project.commit(FILES | {"truegreen.toml": GATE + 'thresholds = "full"'}).check()
    assert project.write(UNTESTED).check().files() == {"a.test.js"}
    project.check("--stage", "full", expect=3)
    project.check("--all", expect=3)
