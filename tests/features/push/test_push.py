"""Real pushes to a bare repository."""

import random
import re
import shlex
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.project import COMMAND
from truegreen.config.load import load_policy
from truegreen.config.push import DAYS, Closed
from truegreen.features.push.dates import is_closed
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

GATE = 'gates.a = { run = "! grep BAD file", inputs = ["file"] }\n'
HOURS = 'closed = { zone = "America/Los_Angeles", days = ["mon", "fri"], from = "09:00", to = "18:00" }\n'
# Written by hand, since coverage cannot see into the installed one.
HOOK = {".git/hooks/pre-push": f'#!/bin/sh\nexec {shlex.join(COMMAND)} hook run pre-push "$@"\n'}
SUNDAY = "2026-01-04T12:00:00Z"


def commit(project, author=SUNDAY, committer=None, files=None):
    project.env |= {"GIT_AUTHOR_DATE": author, "GIT_COMMITTER_DATE": committer or author}
    return project.commit(files).git("rev-parse", "--short=12", "HEAD")


def published(project, config):
    """The remote has `main`, and the hook is in place."""
    project.git("init", "-q", "--bare", "-b", "main", "../remote")
    project.git("remote", "add", "origin", f"file://{project.base}/remote")
    commit(project, files={"file": "good"} | ({"truegreen.toml": config} if config else {}))
    project.git("push", "-q", "origin", "main")
    return project.write(HOOK)


def push(project, *words, remote="origin"):
    """The ids of what was said. The remote must have changed if, and only if, git says that the push went through."""
    before = project.git("ls-remote", remote)
    result = project.run("git", "push", remote, *words)
    assert (result.code == 0) == (project.git("ls-remote", remote) != before), result.text
    assert "Traceback" not in result.text, result.text
    result.found = re.findall(r"\[([a-z]+-[a-z-]+)\]$", result.text, re.MULTILINE)
    return result


def refused(project, *words):
    result = push(project, *words)
    assert result.code != 0, result.text
    return result.found


def test_every_problem_is_reported_at_once_and_no_gate_runs(project):
    published(project, f"{GATE}[push]\nfast_forward = true\nordered_dates = true\n{HOURS}")
    commit(project, "2026-01-06T00:00:00-08:00")
    assert push(project, "main").code == 0
    project.git("reset", "-q", "--hard", "HEAD~")
    closed = commit(project, "2026-01-05T09:00:00-08:00", "2026-01-07T00:00:00Z")
    early = commit(project, "2026-01-08T00:00:00Z", "2026-01-06T23:59:59Z", {"file": "BAD"})
    result = push(project, "--force", "main")
    assert result.found == ["push-rewrites", "push-date-order", "push-date-order", "push-closed"]
    assert f'{closed} "Change" has the author date Mon 2026-01-05 09:00:00 PST' in result.out
    assert f'{early} "Change" has the committer date 2026-01-06 23:59:59 UTC' in result.out
    assert (result.code, "running" in result.text) == (1, False)


def test_closed_hours_follow_the_zone_and_spare_what_the_remote_has(project):
    published(project, f"[push]\ncheck = false\n{HOURS}")
    dates = {
        "2026-03-06T16:59:59Z": False,
        "2026-03-06T17:00:00Z": True,
        "2026-03-07T01:59:59Z": True,
        "2026-03-07T02:00:00Z": False,
        # The clocks have gone forward.
        "2026-03-09T15:59:59Z": False,
        "2026-03-10T01:00:00+09:00": True,
        "2026-03-10T01:00:00Z": False,
        "2026-03-10T20:00:00Z": False,
    }
    made = {commit(project, SUNDAY, date): closed for date, closed in dates.items()}
    said = push(project, "main").out
    assert {name: name in said for name in made} == made
    project.git("push", "-q", "--no-verify", "origin", "main:other")
    assert push(project, "main").code == 0


def test_dates_are_compared_with_parents_and_with_the_remotes_tip(project):
    published(project, "[push]\ncheck = false\nordered_dates = true")
    commit(project, "2026-01-04T11:59:59Z", SUNDAY)
    assert refused(project, "main") == refused(project, "main:new") == ["push-date-order"]
    project.git("replace", "--graft", "HEAD")
    assert refused(project, "--force", "main") == ["push-date-order"]
    project.git("checkout", "-q", "-B", "side", "origin/main")
    commit(project, SUNDAY, files={"side": ""})
    project.git("checkout", "-q", "-B", "main", "origin/main")
    commit(project, "2026-02-01T00:00:00Z")
    assert push(project, "main").code == 0
    project.git("merge", "-q", "--no-verify", "--no-edit", "side")
    assert push(project, "main").code == 0


def test_a_tip_that_is_not_here_asks_for_a_fetch_and_removing_is_allowed(project):
    published(project, "[push]\ncheck = false\nfast_forward = true")
    project.git("clone", "-q", "../remote", "../other")
    project.beside("other").commit({"theirs": ""}).git("push", "-q", "origin", "main", "main:spare")
    commit(project, files={"ours": ""})
    result = push(project, "--force", "main")
    assert result.found == ["push-needs-fetch"]
    assert push(project, ":spare").code == 0
    assert project.run("sh", "-c", re.search("Run `(.*)`", result.out)[1]).code == 0
    assert refused(project, "--force", "main") == ["push-rewrites"]
    project.git("rebase", "-q", "origin/main")
    assert push(project, "main").code == 0


def test_a_shallow_clone_is_judged_where_it_can_be(project):
    published(project, "[push]\ncheck = false\nfast_forward = true")
    project.git("push", "-q", "--no-verify", "origin", "main:behind")
    project.commit().commit().git("push", "-q", "--no-verify", "origin", "main")
    project.git("clone", "-q", "--depth=1", "--no-single-branch", f"file://{project.base}/remote", "../thin")
    thin = project.beside("thin").commit().write(HOOK)
    assert push(thin, "main").code == 0
    result = push(thin, "--force", "main:behind")
    assert result.found == ["push-needs-fetch"]
    assert thin.run("sh", "-c", re.search("Run `(.*)`", result.out)[1]).code == 0
    assert push(thin, "main:behind").code == 0


def test_new_branches_and_tags_are_checked_against_the_merge_base(project):
    published(project, GATE + 'gates.b = { run = "false", inputs = ["truegreen.toml"] }')
    base = project.git("rev-parse", "--short=12", "HEAD")
    commit(project, files={"file": "BAD"})
    project.git("tag", "-am", "Broken", "broken")
    assert refused(project, "main:topic") == refused(project, "broken") == ["exit-status"]
    tip = commit(project, files={"file": "mended"})
    project.git("tag", "-am", "Mended", "mended")
    result = push(project, "main:topic", "mended", remote=f"file://{project.base}/remote")
    assert (result.code, result.text.count("PASS")) == (0, 1)
    assert f"topic, tags/mended: checking {tip} against {base}" in result.err
    assert "gates: 0 run, 1 reused" in push(project, "main").out
    project.git("tag", "blob", "HEAD:file")
    project.git("tag", "again")
    project.git("notes", "add", "-m", "Note")
    result = push(project, "blob", "again", "refs/notes/commits")
    assert (result.code, result.out) == (0, "")
    # Another remote has none of this.
    project.git("init", "-q", "--bare", "../empty")
    assert "FAIL b" in push(project, "main", remote="../empty").out


def test_the_installed_hook_hears_of_every_ref(project):
    published(project, GATE).write({".git/hooks/pre-push": None}).truegreen("hook", "install")
    commit(project, files={"file": "better"})
    project.git("checkout", "-q", "-b", "bad")
    commit(project, files={"file": "BAD"})
    assert [push(project, *refs).code for refs in (["main", "bad"], ["main"])] == [1, 0]


def test_a_push_cannot_lift_the_policy_that_it_meets(project):
    published(project, f"{GATE}[push]\nordered_dates = true")
    commit(project, "2020-01-01T00:00:00Z", SUNDAY, {"truegreen.toml": GATE})
    assert refused(project, "main") == refused(project, "main:new") == ["push-date-order"]
    project.git("reset", "-q", "--hard", "HEAD~")
    commit(project, files={"truegreen.toml": f"{GATE}push.check = false", "file": "BAD"})
    assert refused(project, "main") == ["exit-status"]
    commit(project, files={"file": "good"})
    assert push(project, "main").code == 0
    commit(project, files={"file": "BAD"})
    assert push(project, "main").code == 0
    commit(project, files={"truegreen.toml": None})
    project.git("init", "-q", "--bare", "../empty")
    assert refused(project, "main") == push(project, "main", remote="../empty").found == ["push-config-removed"]


def test_a_revision_from_before_the_config_obeys_the_checkouts_policy_and_is_not_checked(project):
    published(project, None)
    commit(project, files={"file": "BAD"})
    assert refused(project, "main") == ["nothing-to-check"]
    project.git("branch", "old")
    commit(project, "2026-01-05T12:00:00-08:00")
    project.git("branch", "at-work")
    commit(project, files={"pyproject.toml": f"[tool.truegreen]\n{GATE}push.{HOURS}"})
    result = push(project, "old")
    assert (result.code, result.found) == (0, ["push-unchecked"])
    assert "push-closed" in refused(project, "at-work")
    commit(project, files={"pyproject.toml": ""})
    assert refused(project, "main") == ["push-config-removed"]


def test_an_invalid_config_blocks_its_own_push_and_not_its_repair(project):
    published(project, "typo = 1")
    commit(project, files={"file": "other"})
    assert refused(project, "main") == ["config-invalid"]
    commit(project, files={"truegreen.toml": GATE})
    result = push(project, "main")
    assert (result.code, result.found) == (0, ["push-policy-unread"])


def test_input_that_is_not_gits_is_refused(project):
    for options in ({"stdin": "main\n"}, {"PRE_COMMIT_REMOTE_NAME": "origin"}):
        result = project.truegreen("hook", "run", "pre-push", **options)
        assert (result.code, "[push-input]" in result.err) == (2, True)


@pytest.mark.parametrize(
    ("closed", "told"),
    [
        ('zone = "Mars/Olympus", from = "09:00", to = "10:00"', "not a time zone"),
        ('zone = "../etc", from = "09:00", to = "10:00"', "not a time zone"),
        ('zone = "UTC", from = "09:00", to = "09:00"', "same time"),
        ('zone = "UTC", from = "9am", to = "10:00"', "from"),
        ('zone = "UTC", from = "09:00"', "`to`"),
        ('zone = "UTC", from = "09:00", to = "10:00", days = ["monday"]', "monday"),
    ],
)
def test_bad_hours(closed, told):
    with pytest.raises(Refusal, match=told):
        load_policy("truegreen.toml", f"push.closed = {{ {closed} }}".encode(), RUNNERS)


def test_closed_hours_agree_with_intervals_laid_out_on_the_calendar():
    chance, seen = random.Random(1), set()
    for _ in range(3000):
        start, end = chance.sample(range(0, 24 * 60, 30), 2)
        days = tuple(chance.sample(DAYS, chance.randint(1, 7)))
        zone = chance.choice(["America/Los_Angeles", "Australia/Lord_Howe", "Asia/Kathmandu"])
        closed = Closed(
            zone=zone, start=f"{start // 60:02}:{start % 60:02}", end=f"{end // 60:02}:{end % 60:02}", days=days
        )
        seconds = 900 * chance.randrange(35_000) - chance.randint(0, 1)
        moment = (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)).astimezone(ZoneInfo(zone))
        wall = moment.replace(tzinfo=None)
        midnights = (datetime(wall.year, wall.month, wall.day) - timedelta(days=back) for back in (0, 1))
        openings = [day + timedelta(minutes=start) for day in midnights if f"{day:%a}".lower() in days]
        expected = any(opens <= wall < opens + timedelta(minutes=(end - start) % 1440) for opens in openings)
        assert is_closed(moment, closed) == expected
        seen.add(expected)
    assert seen == {True, False}


def test_the_commit_that_is_sent_is_checked_and_not_its_replacement(project):
    published(project, GATE)
    good = commit(project, files={"file": "fine"})
    project.git("reset", "-q", "--hard", "HEAD~")
    project.git("replace", commit(project, files={"file": "BAD"}), good)
    result = push(project, "main")
    assert (result.code, "FAIL in" in result.out) == (1, True), result.text
