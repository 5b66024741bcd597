"""A shallow clone gets a right answer, or a command after which it does."""

import re

import pytest


@pytest.fixture
def origin(project):
    project.configure('select.trust = "origin/main"\ngates.a = { run = "true", inputs = ["file"] }')
    project.commit({"file": "1"}).git("tag", "v1")
    project.git("checkout", "-q", "-b", "topic")
    project.commit({"notes": "1"}).commit({"notes": "2"}).git("checkout", "-q", "main")
    return project.commit({"file": "2"})


def thin_clone(origin, name):
    origin.git("clone", "-q", "--depth=1", "--no-tags", "--branch=topic", f"file://{origin.root}", f"../{name}")
    return origin.beside(name)


def follow_hint(clone, result):
    [found] = result.json["diagnostics"]
    done = clone.run("sh", "-c", re.search("`(git fetch .*)`", found["hint"])[1])
    assert done.code == 0, done.text


def test_the_hint_brings_a_base(origin):
    main, fork = origin.git("rev-parse", "main", "v1").split()
    bases = {"origin/main": main, "origin/main~": fork, "HEAD~2": fork, main: main, main[:10]: main, "main": main}
    for number, (base, commit) in enumerate((bases | {"v1": fork, "origin/HEAD": main}).items()):
        clone = thin_clone(origin, f"clone{number}")
        refused = clone.truegreen("plan", "--format", "json", "--base", base)
        assert (refused.code, refused.ids) == (2, {"revision-unknown"})
        follow_hint(clone, refused)
        assert clone.plan("--base", base).json["base"] == commit


def test_without_a_merge_base_nothing_is_trusted_until_the_hint_is_followed(origin):
    clone = thin_clone(origin, "clone")
    clone.git("fetch", "-q", "--depth=1", "origin", "main:refs/remotes/origin/main")
    plan = clone.plan()
    assert (plan.gate()["action"], plan.ids) == ("run", {"trust-unusable"})
    follow_hint(clone, plan)
    plan = clone.plan()
    assert (plan.gate()["action"], plan.json["base"]) == ("skip", origin.git("rev-parse", "v1"))
