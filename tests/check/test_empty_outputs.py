"""An empty folder among a build's outputs is an output like any other."""

CONFIG = """
gates.build = { run = "mkdir -p dist $(cat folders) && echo 1 > dist/app.js", outputs = ["dist/**"] }
gates.use = { run = "test -d dist/up/loads && test -z \\"$(ls -A dist/up/loads)\\"", needs = ["build"] }
"""


def test_it_reaches_the_gates_that_need_it_and_its_loss_ends_their_pass(each_engine):
    project = each_engine.configure(CONFIG).commit({"folders": "dist/up/loads", ".gitignore": "dist"})
    project.check()
    project.commit({"folders": "dist/up/loads dist/up/loads"}).check()
    assert project.write({"folders": "dist/up"}).check(expect=1).gate("use")["status"] == "fail"


def test_it_is_no_sign_that_anything_was_built(project):
    project.configure('gates.build = { run = "mkdir -p dist/empty", outputs = ["dist/**"] }')
    assert project.check(expect=3).ids == {"glob-unmatched"}
