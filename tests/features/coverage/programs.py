"""Seeded programs that throw, suspend and jump wherever the language lets them."""

import random
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Where:
    depth: int = 3
    pause: str = ""
    jumps: tuple = ()
    can_return: bool = True

    @property
    def deeper(self):
        return replace(self, depth=self.depth - 1)


class Writer:
    """`c()` is true or false, `n()` an object or null, `k()` a small number, and `t()` sometimes throws."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = 0
        self.callable = []

    def name(self, stem):
        self.names += 1
        return f"{stem}{self.names}"

    def pick(self, choices):
        return self.random.choice(choices)()

    def atom(self):
        plain = [*["c()"] * 6, "t()", "a", "a", "b", "!a", "n()", "n().p", "k()", "a === b", "'é😀'", "0", "true"]
        return self.random.choice([*plain, *(f"{name}(c(), n())" for name in self.callable[-2:])])

    def expression(self, where):
        if where.depth <= 0 or self.random.random() < 0.35:
            return self.atom()

        def e():
            return self.expression(where.deeper)

        def operator():
            return self.random.choice(["&&", "||", "??"])

        inner = Where(where.depth - 1)
        return self.pick(
            [
                lambda: f"({e()} {operator()} {e()})",
                lambda: f"({e()} {operator()} {e()})",
                lambda: f"({e()} && {e()} || {e()} || {e()})",
                lambda: f"({e()} ? {e()} : {e()})",
                lambda: f"({e()}?{e()}:{e()}?{e()}:{e()})",
                lambda: f"(a {operator()}= {e()})",
                lambda: f"(b = {e()})",
                lambda: f"n()?.m({e()})",
                lambda: f"n()?.q?.[{e()}].r",
                lambda: f"use({e()}, {e()})",
                lambda: f"({e()}, {e()})",
                lambda: f"[{e()}, {{ p: {e()} }}]",
                lambda: f"`${{{e()}}}`",
                lambda: f"maybe((z = {self.expression(inner)}) => {self.expression(inner)})",
                lambda: f"maybe(function () {self.block(inner)})",
                lambda: f"maybe(async () => {self.block(replace(inner, pause='await'))})",
                lambda: f"({{ [{e()}]: 1, get g() {self.block(inner)} }}).g",
                lambda: f"(false {operator()} {e()} ? {e()} : null ?? {e()})",
                lambda: f"(n()?.m)?.({e()})",
                lambda: f"({where.pause} {e()})" if where.pause else f"!{e()}",
            ]
        )

    def block(self, where):
        gap = self.random.choice(["\n", "\n", " ", ""])
        return "{" + gap + gap.join(self.statement(where) for _ in range(self.random.randint(0, 4))) + gap + "}"

    def body(self, where):
        return self.block(where) if self.random.random() < 0.6 else self.simple(where)

    def simple(self, where):
        value = self.expression(where)
        endings = [*where.jumps, *where.jumps, f"throw {value};", *[f"return {value};", "return 1;"] * where.can_return]
        if self.random.random() < 0.3:
            return self.random.choice(endings)
        return self.random.choice([f"use({value});", f"a = {value};", "use(1);", f"{where.pause} t();".lstrip()])

    def statement(self, where):
        if where.depth <= 0:
            return self.simple(where)
        inner = where.deeper
        looping = replace(inner, jumps=(*where.jumps, "break;", "continue;"))

        def e():
            return self.expression(inner)

        return self.pick(
            [
                *[lambda: self.simple(inner)] * 4,
                *[lambda: f"if ({e()}) {self.body(inner)}"] * 4,
                lambda: f"if ({e()}) {self.body(inner)} else {self.body(inner)}",
                lambda: f"if ({e()}) {self.block(inner)} else if ({e()}) {self.body(inner)}",
                lambda: f"if (c()) {self.simple(inner)}function {self.name('h')}() {{}}",
                lambda: f"const {self.name('v')} = {where.pause} {e()};",
                lambda: f"const {{ p: {self.name('v')} = {e()}, ...{self.name('v')} }} = n();",
                lambda: f"[a = {e()}] = [n()?.p];",
                lambda: f"{{ if (c()) {{ a = late; use({e()}); }} const late = 1; }}",
                lambda: f"for (const v of list()) {self.body(looping)}",
                lambda: f"for (n().v of list()) {self.body(looping)}",
                lambda: f"for (const v in n()) {self.body(looping)}",
                lambda: f"for (let i = 0; i < k(); i++) {self.body(looping)}",
                lambda: f"for (let i = 0; i < k(); i++) {{ maybe(() => i); {self.simple(looping)} }}",
                lambda: f"while (c() && {e()}) {self.body(looping)}",
                lambda: f"do {self.block(looping)} while (c());",
                lambda: self.labelled(looping),
                lambda: self.endless(looping),
                lambda: self.escapable(inner),
                lambda: f"for {'await' * (where.pause == 'await')} (const [v = {e()}] of lists()) {self.body(looping)}",
                lambda: f"{'yield*' if where.pause == 'yield' else where.pause} list()\n;",
                lambda: f"var {self.name('v')} = {where.pause} t(), {self.name('v')} = {e()}\n;",
                lambda: f"use({where.pause} {e()}, {e()});",
                lambda: self.switch(replace(inner, jumps=(*where.jumps, "break;"))),
                lambda: f"try {self.block(inner)} catch {self.block(inner)}",
                lambda: f"try {self.block(inner)} catch ({{ p = {e()} }}) {{}} finally {self.block(inner)}",
                lambda: f"try {self.block(inner)} finally {self.block(inner)}",
                lambda: self.block(inner),
                lambda: self.class_(inner),
            ]
        )

    def labelled(self, where):
        label = self.name("l")
        inner = replace(where, jumps=(f"break {label};", f"continue {label};"))
        return f"{label}: for (const v of list()) while (c()) {self.block(inner)}"

    def endless(self, where):
        head = self.random.choice(["for (;;)", "while (true)", "while (false)", "for (let i = 0; ; i++)"])
        return f"{head} {{ if (c()) break; {self.statement(where)} }}"

    def escapable(self, where):
        label = self.name("l")
        inner = replace(where, jumps=(*where.jumps, f"break {label};"))
        head = self.random.choice(["", "if (c())", "try {} finally"])
        return f"{label}: {head} {{ use(1); {self.block(inner)} }}"

    def switch(self, where):
        labels = [f"case {self.random.randrange(9)}:" for _ in range(self.random.choice([1, 2, 3, 9]))]
        labels += self.random.sample(["default:", "case t():"], self.random.randint(0, 2))
        self.random.shuffle(labels)
        cases = (label + "".join(self.simple(where) for _ in range(self.random.randint(0, 2))) for label in labels)
        return f"switch (k()) {{ {' '.join(cases)} }}"

    def class_(self, where):
        name, inner = self.name("C"), Where(where.depth)
        base, first = self.random.choice([("", ""), (" extends Base", "if (c()) use(1); super();")])
        members = [
            f"x = {self.expression(inner)};",
            f"#y = {self.expression(inner)};",
            f"static z = {self.expression(inner)};",
            f"static {self.block(replace(inner, can_return=False))}",
            f"constructor() {{ {first} {self.block(inner)} }}",
            f"get g() {self.block(inner)}",
            f"#hidden() {self.block(inner)}",
            f"static s({{ p }}) {self.block(inner)}",
        ]
        chosen = " ".join(self.random.sample(members, 4))
        return f"class {name}{base} {{ {chosen} }} maybe(() => new {name}().g); maybe(() => {name}.s(n()));"

    def program(self):
        parts = []
        for _ in range(5):
            name = self.name("f")
            kinds = [*[("function", "")] * 3, ("function*", "yield"), ("async function", "await")]
            kinds.append(("async function*", self.random.choice(["await", "yield"])))
            kind, pause = self.random.choice(kinds)
            second = self.random.choice(["b", "b", "b = t()", "{ p: b }"])
            statements = "\n".join(self.statement(Where(pause=pause)) for _ in range(self.random.randint(1, 4)))
            parts.append(f"{kind} {name}(a, {second}) {{\n{statements}\n}}\ndrive({name});")
            if not pause and self.random.random() < 0.5:
                self.callable.append(name)
        return "\n".join(parts) + "\n"
