"""The manual's recipes, with the real servers, as a user who is not root."""

import tomllib

import pytest

from scripts.toolchain import databases
from tests.support.manual import ROOT, blocks

CLIENTS = {
    "db": """psql "$DATABASE_URL" -c 'create table t (n int); insert into t values (1)' """,
    "redis": """test "$(redis-cli -u "$REDIS_URL" incr visits)" = 1""",
}


def recipe(name):
    examples = [block.text for block in blocks(ROOT / "docs/services.md")]
    return next(text for text in examples if "run" in tomllib.loads(text)["services"].get(name, ()))


@pytest.mark.parametrize("name", CLIENTS)
def test_a_recipe_gives_an_empty_server_each_time(project, name):
    """Under bubblewrap, root's services run as nobody."""
    project.env["PATH"] = f"{databases()}:{project.env['PATH']}"
    project.configure(recipe(name).replace('runner = "pytest"', 'run = "sh use.sh"'))
    project.commit({"use.sh": CLIENTS[name]}).check()
    assert project.check("--all").gate()["action"] == "run"


def test_init_writes_the_same_recipes(project):
    project.env["PATH"] = f"{databases()}:{project.env['PATH']}"
    compose = "services:\n  db: {image: 'postgres:17', environment: [POSTGRES_DB=app]}\n  redis: {image: redis}"
    project.commit({"compose.yaml": compose}).truegreen("init")
    written = tomllib.loads((project.root / "truegreen.toml").read_text())["services"]
    written["db"]["setup"] = written["db"]["setup"].replace("-- ", "")
    assert written == {name: tomllib.loads(recipe(name))["services"][name] for name in CLIENTS}
