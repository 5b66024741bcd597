"""A service that could not work as written is refused, with its key."""

import pytest

from truegreen.config.load import load_policy
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

DB = 'services.db = { run = "db", port = 5 }\n'


@pytest.mark.parametrize(
    ("config", "said"),
    [
        ("services.db = { port = 5 }", "exactly one of `run` and `image`"),
        ('services.db = { run = "a", image = "b", port = 5 }', "exactly one of `run` and `image`"),
        ('services.db = { run = "a" }', "nothing tells when"),
        ('services.db = { run = "a", port = 70000 }', "services.db.port"),
        ('services.db = { image = "--privileged", port = 5 }', "services.db.image"),
        ('services.db = { run = "a", port = 5, command = ["b"] }', "only for a service with an `image`"),
        ('services.db = { run = "a\\u0000", port = 5 }', "NUL"),
        ('services.db = { run = "a", port = 5, set_env = { GIT_DIR = "." } }', "write to your repository"),
        ('services."../db" = { run = "a", port = 5 }', "cannot name a service"),
        (DB + 'gates.a = { run = "a", services = ["bd"] }', "there is no service 'bd'"),
        (DB + 'gates.a = { run = "a", services = ["db", "db"] }', "named twice"),
        (DB + DB.replace(".db", ".two") + 'gates.a = { run = "a", services = ["db", "two"] }', "both have port 5"),
        (DB + 'gates.a = { run = "a", services = ["db"], inputs = ["src/**"] }', "`inputs` would hide"),
        (DB + 'gates.a = { each = ["*"], run = ["a", "{files}"], services = ["db"] }', "as a linter"),
    ],
)
def test_a_fault(config, said):
    with pytest.raises(Refusal) as raised:
        load_policy("truegreen.toml", config.encode(), RUNNERS)
    assert said in raised.value.diagnostics[0].message
