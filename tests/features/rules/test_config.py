import pytest

from truegreen.config.load import CONFIG, load_policy
from truegreen.model.verdict import Refusal
from truegreen.runners.registry import RUNNERS

FORBID = 'in = "**"\nforbid = { name = "K" }\n'


def faults(rule):
    with pytest.raises(Refusal) as refused:
        load_policy(CONFIG, f"[rules.r]\n{rule}".encode(), RUNNERS)
    return [f"{found.line}: {found.message} {found.hint}" for found in refused.value.diagnostics]


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ('in = "**"', "exactly one of `forbid`"),
        ('forbid = { name = "K" }', "exactly one of `from` and `in`"),
        (FORBID + 'when = { name = "K" }', "rules.r.when: this is only for a rule with `require`"),
        (FORBID + 'except = { "a.ts" = " " }', "rules.r.except.a.ts: expected `string` that is not blank"),
        (FORBID + "min = 0", "rules.r.min"),
        (FORBID + 'for = ["a"]', "nothing in the rule holds {}"),
        ('in = "./src"\nforbid = { name = "K" }', "is not a path in the tree"),
        ('in = "**"\nforbid = { string = "(" }', "is not a regular expression"),
        ('in = "**"\nforbid = { call = "f()" }', "is not of the form"),
        ('in = "**"\nforbid = { call = "lib/db.ts" }', "names no function"),
        ('in = "**"\nrequire = { text = "a", awaited = true }', "there is no `call`"),
        ('values = "a.js#A"', "`values` needs `equals`"),
        ('values = "a.js"\nequals = []', "FILE#PATH"),
        ('values = "a.js#A[b"\nequals = []', "cannot be read from '[b' on"),
        ('each = "a.js#A"', "`each` needs `has`"),
    ],
)
def test_a_fault_names_its_key_and_cause(rule, expected):
    [fault] = faults(rule)
    assert expected in fault


def test_all_misspellings_come_at_once_with_their_lines():
    assert faults('owners = ["a"]\nforbid = { imports = ["b"] }') == [
        "2: rules.r.owners: unknown key Did you mean `owner`?",
        "3: rules.r.forbid.imports: unknown key Did you mean `import`?",
    ]
