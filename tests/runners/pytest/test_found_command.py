"""The way in which a project starts pytest decides what its tests can import."""

WORKFLOW = "jobs:\n  test:\n    steps:\n      - run: {}\n"


def test_a_workflow_that_starts_pytest_in_another_way_ends_every_pass(project):
    files = {"calc.py": "", "tests/test_a.py": "import calc\ndef test_it(): pass"}
    project.use("pytest").configure('gates.unit.runner = "pytest"').write(files)
    (project.root / ".github").mkdir()
    (project.root / ".github/workflows").symlink_to("../docs")
    project.commit({"docs/ci.yml": WORKFLOW.format("python -m pytest")}).check()
    assert project.stage({"docs/ci.yml": WORKFLOW.format("python -m pytest -v")}).plan().files() == set()
    project.stage({"docs/ci.yml": WORKFLOW.format("pytest")})
    assert project.truegreen("check").code in (1, 3)
    assert project.truegreen("check", "--base", "HEAD").code in (1, 3)
