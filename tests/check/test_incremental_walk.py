"""Over random edits, tsc with our kept state agrees with tsc from nothing. Set EDITS for a longer walk."""

import os
import random

from scripts.toolchain import checkers
from tests.check.test_incremental import green, tsconfig

EDITS = int(os.environ.get("EDITS", "6"))
# A part of `base.ts` with a gap, and an expression of an importer that is a number only if the gap holds one.
PARTS = [
    ("export function inferred() { return %s }", "inferred()"),
    ("function hidden() { return %s }\nexport const viaHidden = () => hidden();", "viaHidden()"),
    ("const first = %s;\nconst second = first;\nexport const chained = second;", "chained"),
    ("interface Inner { a: %s }\nexport declare const picked: Inner['a'];", "picked"),
    ("export class Private { private held = %s }", "new Private()['held']"),
    ("export class Assigned { held; constructor() { this.held = %s } }", "new Assigned().held"),
    ("export class Getter { get held() { return %s } }", "new Getter().held"),
    ("class Parent { held = %s }\nexport class Child extends Parent {}", "new Child().held"),
    ("export const frozen = [%s] as const;", "frozen[0]"),
    ("export const cast = null as unknown as %s;", "cast"),
    ("export const fits = { a: %s } satisfies object;", "fits.a"),
    ("let either: number | string = 0;\neither = %s;\nexport const narrowed = either;", "narrowed"),
    ("let other: number | string = 0;\nconst unused = (other = %s) as unknown;\nexport const late = other;", "late"),
    ("export const enum Kind { A = %s }", "Kind.A"),
    ("export function withDefault(a = %s) { return a }", "withDefault()"),
    ("export function expando(): void {}\nexpando.held = %s;", "expando.held"),
    ("const { taken } = { taken: %s };\nexport { taken as renamed };", "renamed"),
    ("namespace Space { export const a = %s }\nexport import aliased = Space.a;", "aliased"),
    ("export const called = (() => { return %s })();", "called"),
    ("export function sealed(): number { return `${%s}`.length }", "sealed()"),
    ("const evolving = [];\nevolving.push(%s);\nexport const grown = evolving[0];", "grown"),
]
GLOBAL = "export {};\ndeclare global { var shared: %s }\n"


def files_with(values):
    *in_base, in_global = values
    uses = [
        f"export const use{index}: number = {use.replace('new ', 'new lib.') if 'new ' in use else 'lib.' + use};"
        for index, (_, use) in enumerate(PARTS)
    ]
    return {
        "src/base.ts": "\n".join(part % value for (part, _), value in zip(PARTS, in_base, strict=True)),
        "src/index.ts": 'export * from "./base";\n',
        "src/user.ts": "\n".join(['import * as lib from "./index";', *uses]),
        "src/global.ts": GLOBAL % in_global,
        "src/apart.ts": "export const apart: number = shared;\n",
    }


def test_the_verdict_is_that_of_a_run_from_nothing(project):
    chance = random.Random(2027)
    values = ["1"] * (len(PARTS) + 1)
    green(project, "tsc", files_with(values) | {"tsconfig.json": tsconfig(noEmit=True)})
    places = chance.sample(range(len(values)), len(values))
    verdicts = set()
    for step in range(EDITS):
        edited = list(values)
        edited[places[step % len(places)]] = "'text'"
        if step % 3 == 2:
            values[chance.randrange(len(values))] = str(step)
            edited = values
        project.commit(files_with(edited))
        is_broken = project.run(checkers() / ".bin/tsc").code != 0
        project.check(expect=int(is_broken))
        verdicts.add(is_broken)
    assert verdicts == {False, True}
