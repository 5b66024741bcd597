"""Generated programs, judged against what they mean."""

import itertools
import json
import shlex

from hypothesis import given, settings
from hypothesis import strategies as st

quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)

conditions = st.recursive(
    st.sampled_from(["g()", "g()", "a", "b"]),
    lambda inner: (
        st.builds("(not {})".format, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=5,
)
words = st.lists(st.text("ab1 $'\"\\#é-", min_size=1, max_size=5), min_size=1, max_size=4)


@quick
@given(conditions, st.booleans())
def test_what_can_run_without_the_guard_never_passes(judge, condition, in_else):
    values = itertools.product((True, False), repeat=2)
    can_run = any(eval(condition, {"g": lambda: False, "a": a, "b": b}) != in_else for a, b in values)
    script = condition.replace("not ", "!").replace("and", "&&").replace("or", "||")
    files = {
        "a.js": f"function g() {{}}\nif ({script}) {'{} else' * in_else} tick()",
        "a.py": f"def g(): ...\nif {condition}:{' pass' + chr(10) + 'else:' if in_else else ''} tick()",
    }
    rule = '[rules.{0}]\nfrom = "a.{0}"\nforbid = {{ call = "tick" }}\nunless = "a.{0}#g"\n'
    in_script, in_python = judge(rule.format("js") + rule.format("py"), files)
    assert in_script.status == in_python.status
    assert in_script.status in (["fail"] if can_run else ["pass", "fail"])


@quick
@given(words, st.booleans())
def test_a_list_is_the_same_in_every_language(judge, items, has_extra):
    text = json.dumps(items)
    files = {
        "a.ts": f"const A = {text}",
        "a.py": f"A = {items!r}",
        "a.sh": f"A=({shlex.join(items)})",
        "a.yml": f"A: {text}",
        "a.toml": f"A = {text}",
    }
    config = '[rules.r]\nfor = ["ts", "py", "sh", "yml", "toml"]\nvalues = "a.{}#A"\nequals = "b.json#"'
    [rule] = judge(config, files | {"b.json": json.dumps([*reversed(items), *["extra"] * has_extra])})
    assert (rule.diagnostics, len(rule.findings)) == ([], 5 * has_extra)


@quick
@given(st.lists(st.sampled_from([*"a=(){}[],.`x1'\n:", "const", "${", "import", "class", "=>", "...", "if", "def"])))
def test_any_text_gets_a_verdict(judge, tokens):
    config = """
        [rules.code]
        in = "a.*"
        forbid = { call = "never", string = "never" }
        [rules.values]
        for = ["ts", "py", "sh", "vue"]
        values = "a.{}#a"
        equals = ["never"]
    """
    code, values = judge(config, {f"a.{kind}": " ".join(tokens) for kind in ("ts", "py", "sh", "vue")})
    assert (code.status != "fail", values.status != "pass") == (True, True)
