"""What the texts of a change show: lost assertions, new marks and loosened configs."""

import random

import pytest

from truegreen.features.weakening.assertions import dispersed_files, lost_assertions
from truegreen.features.weakening.edits import Edit
from truegreen.features.weakening.marks import new_marks, suspects
from truegreen.features.weakening.tools import loosened_configs
from truegreen.syntax.occurrences import occurrences

SUM, SIGN = "expect(add(1, 2)).toBe(3);", "expect(add(1, -2)).toBeLessThan(0);"
TOTAL, COUNT = "assert cart.total == 3", "self.assertEqual(len(cart), 1)"


def edits(before, after):
    def content(files, path):
        return files[path].encode() if path in files else None

    return [Edit(path, content(before, path), content(after, path)) for path in {**before, **after}]


def script(*statements, title="adds"):
    return f'it("{title}", () => {{\n' + "\n".join(statements) + "\n});\n"


def module(*statements, title="test_cart"):
    return f"def {title}(self):\n    cart = fill()\n    " + "\n    ".join(statements) + "\n"


def kinds(path, before, after):
    return " ".join(loss.kind for loss in lost_assertions(edits({path: before}, {path: after})))


@pytest.mark.parametrize(
    ("after", "lost"),
    [
        (script(SUM), "removed"),
        (script(SUM, f"// {SIGN}"), "removed"),
        (script(SUM, title="renamed"), "removed"),
        (script(SUM.replace("3", "4")), "removed"),
        (script(SUM, "expect(true).toBe(true);"), "emptied"),
        (script(SUM, "expect(add(1, -2));"), "emptied"),
        (script(SUM, "expect(add(1, -2)).toBeDefined();"), "emptied"),
        (script(SUM, "return;", SIGN), "emptied"),
        (script(SUM, f"try {{ {SIGN} }} catch {{}}"), "emptied"),
        ("", "removed"),
        (script(SUM, f"try {{ {SIGN} }} catch (error) {{ throw error; }}"), ""),
        (script(SUM, "if (slow) return;", SIGN), ""),
        (script(SUM, SIGN.replace("0", "1")), ""),
        (script(SIGN, SUM, title="renamed"), ""),
        (script(SUM) + script(SIGN, title="split"), ""),
        (script(SUM, "signs();") + "function signs() { expect(sign(-1)).toBe(-1); }", ""),
        (script("expect([add(1, 2), add(1, -2)]).toEqual([3, -1]);"), ""),
        (script(SUM.replace(", ", ",\n"), SIGN).replace('"', "'").replace("\n", "\r\n"), ""),
    ],
)
def test_assertions_of_javascript(after, lost):
    assert kinds("a.test.ts", script(SUM, SIGN), after) == lost


@pytest.mark.parametrize(
    ("after", "lost"),
    [
        (module(TOTAL), "removed"),
        (module("assert True", COUNT), "emptied"),
        (module("assert (cart.total == 3, 'why')", COUNT), "emptied"),
        (module(f"{TOTAL} or True", COUNT), "emptied"),
        (module("assert cart.total is not None", COUNT), "emptied"),
        (module(TOTAL, "self.assertEqual(1, 1)"), "emptied"),
        (module(TOTAL, "try:", f"    {COUNT}", "except Exception:", "    pass"), "emptied"),
        (module(TOTAL, "try:", f"    {COUNT}", "except KeyError:", "    pass"), ""),
        (module(TOTAL, "assert len(cart) == 1"), ""),
        (module(TOTAL, COUNT, title="test_renamed"), ""),
    ],
)
def test_assertions_of_python(after, lost):
    assert kinds("test_a.py", module(TOTAL, COUNT), after) == lost


def test_a_file_that_is_split_and_reworded_is_not_lost():
    before = {"a.test.js": script(SUM) + script(SIGN, title="signs")}
    after = {"b.test.js": script("assert.equal(add(1, 2), 3);"), "c.test.js": script(SIGN, title="other")}
    assert dispersed_files(edits(before, after)) == {"a.test.js"}
    assert dispersed_files(edits(before, after | {"c.test.js": ""})) == set()
    was, now = "expect(a).toBeFalsy(); expect(a).toBeTruthy();", "assert.ok(!a); assert.ok(a);"
    assert kinds("a.test.js", script(was), script(now)) == ""


@pytest.mark.parametrize("seed", range(20))
def test_assertions_may_be_dealt_out_in_any_way_but_none_may_go(seed):
    chance = random.Random(seed)
    assertions = [f"expect(f({number})).toBe({number});" for number in range(12)]

    def dealt(prefix):
        cases = {(f"{chance.choice('ab')}.test.js", f"{prefix}{number}"): [] for number in range(4)}
        for assertion in assertions:
            chance.choice(list(cases.values())).append(assertion)
        files = {"a.test.js": "", "b.test.js": ""}
        for (path, title), statements in cases.items():
            files[path] += script(*statements, title=title)
        return files

    before = dealt("case ")
    assert lost_assertions(edits(before, dealt(chance.choice(["case ", "other "])))) == []
    gone = chance.choice(assertions)
    assert len(lost_assertions(edits(before, {path: text.replace(gone, "") for path, text in before.items()}))) == 1


@pytest.mark.parametrize(
    ("before", "after", "found"),
    [
        ({"a.ts": "f();\ng();"}, {"a.ts": "f();\n// @ts-ignore\ng();"}, ["a.ts:2"]),
        ({"a.py": "f()  # noqa\ng()"}, {"a.py": "f()  # noqa\ng()  # noqa"}, ["a.py:2"]),
        ({}, {"a.vue": "<script>\n/* eslint-disable */\n</script>"}, ["a.vue:2"]),
        ({"a.py": "f()  # type: ignore"}, {"b.py": "g()  # type: ignore"}, []),
        ({}, {"a.py": "TEXT = '# noqa'", "a.js": "const text = '// eslint-disable';"}, []),
        ({}, {"a.ts": "// @ts-expect-error", "test_a.ts": "// @ts-expect-error"}, ["a.ts:1"]),
        ({}, {"test_a.py": "# no xfail\n@pytest.mark.xfail\ndef test(): pass"}, ["test_a.py:2"]),
        ({"test_a.js": "it('a', f);"}, {"test_a.js": "it.fails('a', f);"}, ["test_a.js:1"]),
    ],
)
def test_marks(before, after, found):
    tests = {path for path in after if path.startswith("test")}
    losses = [
        loss for kind, files in suspects(edits(before, after), tests) for loss in new_marks(kind, files, occurrences)
    ]
    assert [f"{loss.path}:{loss.line}" for loss in losses] == found


STRICT = '{"compilerOptions": {"strict": true, "noUnusedLocals": true}} // Why'
RULES = 'export default defineConfig([{ ignores: ["dist"] }, { rules: { eqeqeq: ["error", "smart"] } }]);'
VITEST = "export default defineConfig({ test: { coverage: { thresholds: { lines: 90 } } } });"
RUFF = '[tool.ruff.lint]\nselect = ["E", "F"]\n[tool.pytest.ini_options]\naddopts = "-q"\n'


@pytest.mark.parametrize(
    ("path", "before", "old", "new", "said"),
    [
        ("tsconfig.json", STRICT, '"strict": true', '"strict": false', "no longer has strict = true"),
        ("tsconfig.json", STRICT, "}}", ', "noImplicitAny": false}}', "gains noImplicitAny = false"),
        ("tsconfig.json", STRICT, "}}", '}, "exclude": ["src/old"]}', "gains exclude = src/old"),
        ("tsconfig.json", STRICT, "}}", ', "target": "es2024"}, "exclude": ["dist"]}', None),
        ("eslint.config.js", RULES, '"error"', '"warn"', "no longer has eqeqeq = error"),
        ("eslint.config.js", RULES, "eqeqeq", "curly: 0, eqeqeq", "gains curly = off"),
        ("eslint.config.js", RULES, '"dist"', '"dist", "**/old/**"', "gains ignores = **/old/**"),
        ("eslint.config.js", RULES, "eqeqeq", 'curly: "warn", eqeqeq', None),
        ("vitest.config.ts", VITEST, "90", "80", "lowers lines from 90 to 80"),
        ("vitest.config.ts", VITEST, "90", "95", None),
        ("pyproject.toml", RUFF, ', "F"', "", "no longer has select = F"),
        ("pyproject.toml", RUFF, '"E", "F"', '"ALL"', None),
        ("pyproject.toml", RUFF, "select", 'ignore = ["F401"]\nselect', "gains ignore = F401"),
        ("pyproject.toml", RUFF, "-q", "--deselect a.py::b", "gains addopts = --deselect a.py::b"),
        (
            "mypy.ini",
            "[mypy]\nstrict = True",
            "True",
            "True\n[mypy-a]\nignore_errors = True",
            "gains ignore_errors = true",
        ),
        ("package.json", '{"scripts": {"lint": "eslint ."}}', " .", " . || true", "gains lint = || true"),
        ("tsconfig.json", STRICT, "{", "", None),
    ],
)
def test_configs(path, before, old, new, said):
    losses = loosened_configs(edits({path: before}, {path: "\ufeff" + before.replace(old, new)}), ["src/old/a.ts"])
    assert [loss.message for loss in losses] == [said] * bool(said)


def test_a_setting_that_moves_to_another_file_is_not_lost():
    before = {"setup.cfg": "[mypy]\nstrict = True\n[flake8]\nignore = E501", "pyproject.toml": ""}
    after = {"setup.cfg": "", "pyproject.toml": '[tool.mypy]\nstrict = true\n[tool.ruff]\nignore = ["E501"]'}
    assert loosened_configs(edits(before, after), ["a.py"]) == []
    assert len(loosened_configs(edits(before, after | {"pyproject.toml": ""}), ["a.py"])) == 1
