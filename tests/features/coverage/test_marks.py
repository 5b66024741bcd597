"""Marks make coverage exact, and change nothing that a test can tell."""

import json
from pathlib import Path

import pytest

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.flow.marking import mark
from truegreen.syntax.flow.read import read_flow

COVERAGE = '[coverage]\nsources = ["src/**"]\n'
SOURCE = """\
    type Props = { text?: string; suffix?: string; done?: () => void };
    export const label = ({ text, suffix = "!", done = () => {} }: Props) => [done.name, !text || text.trim() + suffix];
    export class Counter {
      all = Array.of(1);
      readonly kind = "counter";
      add(n: number): "counter" {
        this.all.push(n)
        if (n > 9) throw new Error("big")
        return this.kind
      }
    }
    export function unused(a = 1) {
      console.log(a);
      return;
    }
"""
CHECKS = """
    it("all", () => {
      const counter = new Counter();
      counter.add(1);
      const found = JSON.stringify([label({ text: "a" }), label({ suffix: "?" })]);
      if (found !== '[["done","a!"],["done",true]]') throw new Error(found);
    });
"""
TYPED = {"strict": True, "types": [], "lib": ["es2020", "dom"], "target": "es2020", "allowUnreachableCode": False}
RUNNERS = {
    "node": ("node", 'import it from "node:test";', {"package.json": '{"type": "module"}'}),
    "vitest5": ("vitest", 'import { it } from "vitest";', {}),
    "ts-jest": (
        "jest",
        "declare const it: any;",
        {"package.json": '{"jest": {"preset": "ts-jest"}}', "tsconfig.json": json.dumps({"compilerOptions": TYPED})},
    ),
}


def covered(project, expect=0):
    result = project.truegreen("coverage", "--format", "json")
    assert result.code == expect, project.truegreen("show").text
    return result


def ratio(proven, total):
    return {"proven": proven, "unprovable": 0, "total": total}


@pytest.mark.parametrize("name", RUNNERS)
def test_all_that_ran_is_proven_and_all_else_is_known_not_to_have(project, name):
    runner, header, files = RUNNERS[name]
    ending = ".ts"
    if name != "node":
        project.use(name)
        ending = ""
    test = f'{header}\nimport {{ Counter, label }} from "./src/a{ending}";\n{CHECKS}'
    project.configure(f'[gates.unit]\nrunner = "{runner}"\n{COVERAGE}').write({"src/a.ts": SOURCE, "a.test.ts": test})
    result = covered(project.write(files))
    figures = [result.json[metric] for metric in ("branches", "statements", "functions")]
    assert figures == [ratio(5, 7), ratio(7, 10), ratio(2, 4)]
    assert (result.json["interpretation"], result.ids) == ("exact", set())
    timings = (result.run_dir / "timings.jsonl").read_text()
    assert timings.count('"checkout"') == 1, "the tests ran a second time"


def case(body):
    imports = 'import test from "node:test"; import fs from "node:fs"; import { execSync } from "node:child_process";'
    return f'{imports}\nimport {{ f, g }} from "./src/a.js";\ntest("it", () => {{ {body} }});\n'


PLAIN = {
    "package.json": '{"type": "module"}',
    "truegreen.toml": f'[gates.unit]\nrunner = "node"\n{COVERAGE}',
    "src/a.js": "export function f() {\n  f.call;\n  return 1;\n}\nexport function g() {\n  g.call;\n  return 2;\n}\n",
    "f.test.js": case("f();"),
}


@pytest.mark.parametrize(
    "text", ['fs.readFileSync("src/a.js", "utf8")', 'String(execSync("cat src/a.js"))', "String(g)"]
)
def test_a_test_that_only_a_mark_lets_pass_still_fails(project, text):
    tripwire = case(f'if (/call;\\n/.test({text})) throw new Error("found");')
    result = covered(project.write(PLAIN | {"text.test.js": tripwire}), expect=3)
    assert result.json["results"]["tests_passed"] is False


def test_a_test_that_a_mark_fails_still_passes_and_the_others_stay_exact(project):
    exact_text = case('g(); if (!/call;\\n/.test(String(g))) throw new Error("changed");')
    result = covered(project.write(PLAIN | {"text.test.js": exact_text}))
    assert result.ids == {"marks-dropped"}
    final = json.loads(Path(result.json["report_dir"], "coverage-final.json").read_text())
    assert [list(file["s"].values()) for file in final.values()] == [[1, 1, 1, 0]]


def test_marks_can_be_turned_off(project):
    project.write(PLAIN).configure(f'[gates.unit]\nrunner = "node"\n{COVERAGE}marks = false\n')
    assert covered(project).json["statements"] == {"proven": 1, "unprovable": 1, "total": 4}


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ('#!/usr/bin/env node\nimport a from "a" // one\r\nf(a) // two\r\n;[a].map(f) /* é😀 */\ng()', "javascript"),
        ('function f({ a }) { "use strict"; }\nif (a) if (b) f() // c\nfor (const { p } of a) f(p)', "javascript"),
        ("const A = ({ a }: P) => <p>{f()}{a && <b />}{a ?? b}</p>;\nlet x = f(), y = <T,>(t: T) => t;", "tsx"),
        ('<script setup lang="ts">\nconst { a = 1 } = defineProps<P>()\nf()\n</script>\n<p>{{ a }}</p>', "component"),
    ],
)
def test_a_marked_script_has_the_same_lines_and_holds_all_of_its_source(text, dialect):
    marked = mark(text, Dialect(dialect))
    assert marked.insertions
    assert read_flow(marked.text, Dialect(dialect)).errors == []
    units = marked.text.encode("utf-16-le")
    for insertion in reversed(marked.insertions):
        assert "\n" not in units[2 * insertion.start : 2 * insertion.end].decode("utf-16-le")
        units = units[: 2 * insertion.start] + units[2 * insertion.end :]
    assert units.decode("utf-16-le") == text
    assert all("EvalError" not in line.partition("//")[2] for line in marked.text.split("\n"))


def test_a_script_that_speaks_of_the_marks_name_gets_none():
    assert mark("const EvalError = 0; f(); g();", Dialect.JAVASCRIPT).insertions == []
