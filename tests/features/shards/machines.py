"""Small projects, and the commands that CI runs on them."""

FILES = {f"checks/{name}.sh": "exit 0\n" for name in "abcdefg"}
EACH = '[gates.each]\neach = ["checks/*.sh"]\nrun = ["sh", "{file}"]\ninputs = ["checks/**"]\n'


def ran(result, gate="each"):
    return result.files("run", gate)


def save_plan(project, *options):
    path = project.base / "plan.json"
    path.write_text(project.plan(*options).out)
    return str(path)


def shard(project, name, *options, expect=0, **env):
    return project.check(*options, "--run-dir", str(project.base / "runs" / name), expect=expect, **env)


def merge(project, *runs, expect=0, options=()):
    folders = [str(project.base / "runs" / name) for name in runs]
    result = project.truegreen("merge", "--format", "json", *options, *folders, cwd="..")
    assert result.code == expect, result.text
    return result
