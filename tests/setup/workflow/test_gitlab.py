"""The manual's job for GitLab, run as its shell executor would."""

import re
from pathlib import Path

from ruamel.yaml import YAML

from tests.support.readers import junit_cases


def test_the_script_keeps_the_verdict_and_writes_the_report(project):
    page = (Path(__file__).parents[3] / "docs/ci.md").read_text()
    job = YAML(typ="safe").load(re.search(r"```yaml\n(truegreen:.*?)```", page, re.DOTALL)[1])["truegreen"]
    project.configure('gates.a = { run = "! grep BAD file", inputs = ["file"] }')
    base = project.commit({"file": "BAD"}).git("rev-parse", "HEAD")
    project.commit({"notes": ""})
    for variables, code, outcome in (({}, 1, "failure"), ({"CI_MERGE_REQUEST_DIFF_BASE_SHA": base}, 0, "skipped")):
        result = project.run("sh", "-ec", "\n".join(job["script"]), **job["variables"], **variables)
        cases = junit_cases((project.root / job["artifacts"]["reports"]["junit"]).read_text())
        assert (result.code, cases["a", "a"]) == (code, outcome)
    project.commit({".gitlab-ci.yml": "image: another"})
    assert project.run("sh", "-ec", "\n".join(job["script"]), **job["variables"], **variables).code == 1
