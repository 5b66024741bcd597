"""Making and drawing faults."""

import ast
import json
import random
import subprocess
import tomllib
from pathlib import Path

import msgspec

import truegreen
from scripts.toolchain import toolchain
from truegreen.config.controls import Control
from truegreen.features.controls.change.faults import Fault, as_toml, draw
from truegreen.features.controls.edits import apply_edits
from truegreen.syntax.faults import mutations_in
from truegreen.syntax.languages import language_of

SOURCES = Path(truegreen.__file__).parent
EVERY_LINE = range(10_000)
TYPESCRIPT = """\ufeffexport function grade(score: number, name?: string): string | undefined {
  console.debug("é");
  if (score >= 50 && name !== undefined) count += 1;
  const half = score > 0 ? score / 2 : 0;
  if (half === 1) throw new Error("one" + name);
  return`${half}`;
}
"""
PYTHON = """\
def grade(score, names):
    "Words."
    logger.info(score)
    total = 0
    names.seen = [n for n in names if n is not None]
    if 0 < score <= 9 or names:
        return True
    return 1 if score else -score
"""


def faults_in(path, content):
    return [Fault(path, one, content) for one in mutations_in(path, content, EVERY_LINE)]


def changed_lines(path, text):
    faults = faults_in(path, text.encode())
    return {fault.edited.decode().split("\n")[fault.mutation.line - 1].strip() for fault in faults}


def test_the_kinds_of_fault():
    assert changed_lines("a.ts", TYPESCRIPT) == {
        "if (!(score >= 50 && name !== undefined)) count += 1;",
        "if (score > 50 && name !== undefined) count += 1;",
        "if (score >= 50 || name !== undefined) count += 1;",
        "if (score >= 50 && name === undefined) count += 1;",
        "if (score >= 50 && name !== undefined) ;",
        "const half = !(score > 0) ? score / 2 : 0;",
        "const half = score >= 0 ? score / 2 : 0;",
        "const half = score > 0 ? score * 2 : 0;",
        'if (!(half === 1)) throw new Error("one" + name);',
        "if (half === 1) ;",
        "return undefined!;",
    }
    assert changed_lines("a.py", PYTHON) == {
        "pass",
        "names.seen = [n for n in names if not (n is not None)]",
        "if not (0 < score <= 9 or names):",
        "if 0 <= score <= 9 or names:",
        "if 0 < score < 9 or names:",
        "if 0 < score <= 9 and names:",
        "return False",
        "return None",
        "return 1 if not (score) else -score",
    }
    assert mutations_in("a.py", b"def broken(:\n", EVERY_LINE) is None
    assert {one.line for one in mutations_in("a.py", PYTHON.encode(), {7})} == {7}


def test_a_fault_in_real_code_compiles_and_its_toml_makes_the_same_edit():
    chance, scripts = random.Random(3), []
    files = [*chance.sample(sorted(SOURCES.rglob("*.py")), 40), *chance.sample(sorted(SOURCES.rglob("*.cjs")), 15)]
    for file in files:
        content = file.read_bytes().replace(b"\n", chance.choice([b"\n", b"\r\n"]))
        faults = faults_in(file.name, content)
        for fault in chance.sample(faults, min(len(faults), 12)):
            [table] = tomllib.loads(as_toml(fault, 'a.js::"é\x80"', ""))["controls"].values()
            control = msgspec.convert(table, Control)
            assert apply_edits(control.all_edits, {file.name: content}) == {file.name: fault.edited}
            assert control.caught_by == ('a.js::"é\x80"',)
            if file.suffix == ".py":
                ast.parse(fault.edited)
            else:
                scripts.append(fault.edited.decode().removeprefix("#!"))
    assert len(scripts) > 50
    compile_each = 'for (const text of JSON.parse(fs.readFileSync(0, "utf8"))) vm.compileFunction(text)'
    subprocess.run([toolchain().path[0] / "node", "-e", compile_each], input=json.dumps(scripts).encode(), check=True)


def test_a_draw_is_bounded_seeded_and_spread_over_the_lines():
    def drawn(text, most, seed):
        content = text.encode()
        faults = draw({"a.py": mutations_in("a.py", content, EVERY_LINE)}, {"a.py": content}, most, seed)
        return tuple(fault.as_edit() for fault in faults), {fault.mutation.line for fault in faults}

    draws = [drawn(PYTHON, 4, seed) for seed in range(8)]
    assert all(len(edits) == 4 and lines == {5, 6, 7, 8} for edits, lines in draws)
    assert len({edits for edits, _ in draws}) > 1
    assert drawn("import os\n" + PYTHON, 4, 0)[0] == draws[0][0]


def test_the_cases_on_some_lines():
    script = b'describe("a", () => {\n  it("b\\"", () => {\n    x();\n  });\n  test.skip(`c`, f);\n});\n'
    assert [language_of("a.js").case_titles(script, {line}) for line in (1, 3, 5)] == [set(), {'b"'}, {"c"}]
    module = b"@mark\ndef test_a():\n    pass\ndef helper():\n    pass\n"
    assert [language_of("a.py").case_titles(module, {line}) for line in (1, 5)] == [{"test_a"}, set()]
