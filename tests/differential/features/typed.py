"""Scenes for a runner that checks types. Most of their edits fail a test that runs none of the changed code."""

from tests.differential.features import Feature
from tests.differential.files import Append, Swap

_USER, _USED = "src/THIS.ts", "src/THIS-used.ts"
_SEALED = """
    export function spare(rows: number[]): number {
      const count: number = rows.length;
      return count;
    }
"""


def _scene(name, user, used, edits, files=()):
    """One test gets 1001 from the module that uses the other's types. The second loads only that other."""
    tests = {
        "tests/THIS-a.test.js": """
            import { value } from "../src/THIS";
            test("value", () => assert.equal(value(), 1001));
        """,
        "tests/THIS-b.test.js": """
            import { ready } from "../src/THIS-used";
            test("ready", () => assert.ok(ready));
        """,
    }
    modules = {_USER: user, _USED: f"export const ready = true;\n{used}\n{_SEALED}"}
    common = {
        "mistype a sealed body": {_USED: Swap("count: number", "count: string")},
        "reword a sealed body": {_USED: Swap("rows.length", "rows.length + 0")},
        "add a type": {_USED: Append("export type Spare = string;")},
        "add a file that nothing imports": {"src/THIS-new.ts": "export const lone: string = 7;"},
    }
    return Feature(name, tests | modules | dict(files), common | edits)


def _value(top, body):
    return f"{top}\nexport function value(): number {{\n  {body}\n}}"


SCENES = [
    _scene(
        "an interface",
        _value('import type { Plan } from "./THIS-used";', "const plan: Plan = { rate: 1001 };\n  return plan.rate;"),
        "export interface Plan { rate: number }",
        {
            "require one more field": {_USED: Swap("rate: number", "rate: number; size: number")},
            "allow one more field": {_USED: Swap("rate: number", "rate: number; note?: string")},
            "change a field's type": {_USED: Swap("rate: number", "rate: string")},
        },
    ),
    _scene(
        "a type that a body decides",
        _value('import { rate } from "./THIS-used";', "return Date.length ? 1001 : rate();"),
        "export function rate() {\n  return 1002;\n}",
        {
            "return a text": {_USED: Swap("return 1002", 'return "1002"')},
            "return nothing": {_USED: Swap("return 1002", "Math.abs(1002)")},
            "take a parameter": {_USED: Swap("rate()", "rate(size: number)")},
        },
    ),
    _scene(
        "a const enum",
        _value('import { Rate } from "./THIS-used";', "return Rate.Low;"),
        "export const enum Rate { Low = 1001, High = 1002 }",
        {"drop a member's value": {_USED: Swap("Low = 1001", "Low")}},
    ),
    _scene(
        "a type behind two imports",
        _value('import type { Rate } from "./THIS-used";', "const rate: Rate = 1001;\n  return rate;"),
        'export type { Rate } from "./THIS-types";',
        {
            "narrow the type": {"src/THIS-types.ts": Swap("number", "7")},
            "shadow the file of types": {"src/THIS-types.ts": None, "src/THIS-types/index.ts": "export type Rate = 7;"},
        },
        {"src/THIS-types.ts": "export type Rate = number;"},
    ),
    _scene(
        "a global type",
        _value("", "const rate: THISRate = { low: 1001 };\n  return rate.low;"),
        "",
        {
            "change the declaration": {"src/THIS-global.d.ts": Swap("number", "string")},
            "merge with it in a new file": {"src/THIS-more.d.ts": "interface THISRate { high: number }"},
            "merge with it from a module": {_USED: Append("declare global { interface THISRate { high: number } }")},
        },
        {"src/THIS-global.d.ts": "interface THISRate { low: number }"},
    ),
    _scene(
        "a field that a constructor gives its type",
        _value('import { Plan } from "./THIS-used";', "return Date.length ? 1001 : new Plan().rate;"),
        "export class Plan {\n  rate;\n  constructor() {\n    this.rate = 1002;\n  }\n}",
        {
            "assign a text": {_USED: Swap("= 1002", '= "1002"')},
            "hide the field": {_USED: Swap("  rate;", "  private rate;")},
        },
    ),
]
