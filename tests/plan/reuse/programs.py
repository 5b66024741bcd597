"""Random small programs and random edits to them. Names come from a small pool, so that they often collide."""

import random
from abc import ABC, abstractmethod

NAMES = "abcde"
MODULES, TESTS = 4, 3


class Program(ABC):
    """Files are lists of statements. Module `n` mostly imports from those below it, and a test from any."""

    extension: str

    def __init__(self, seed):
        self.folder = f"case{seed}"
        self.random = random.Random(seed)
        self.exports = [[] for _ in range(MODULES)]
        self.bound = [[] for _ in range(MODULES + TESTS)]
        self.statements = [self._module(index) for index in range(MODULES)]
        self.statements += [self._test(index) for index in range(MODULES, MODULES + TESTS)]

    @abstractmethod
    def imported(self, index): ...

    @abstractmethod
    def declared(self, index): ...

    @abstractmethod
    def logged(self, index): ...

    def path(self, index):
        return f"{self.folder}/{'m' if index < MODULES else 't'}{index}.{self.extension}"

    @property
    def tests(self):
        return [self.path(index) for index in range(MODULES, MODULES + TESTS)]

    def files(self, statements=None):
        return {self.path(index): "\n".join(lines) + "\n" for index, lines in enumerate(statements or self.statements)}

    def edited(self):
        """The files after one or two edits to the modules."""
        statements = [list(lines) for lines in self.statements]
        kept = [[list(names) for names in table] for table in (self.bound, self.exports)]
        for _ in range(self.pick(1, 1, 2)):
            index = self.random.randrange(MODULES)
            self._edit(index, statements[index])
        self.bound, self.exports = kept
        return self.files(statements)

    def pick(self, *choices):
        return self.random.choice(choices)

    def target(self, index):
        below = min(index, MODULES)
        return self.random.randrange(below if below and self.random.random() < 0.9 else MODULES)

    def new_name(self, index):
        name = self.pick(*([name for name in NAMES if name not in self.bound[index]] or [f"x{len(self.bound[index])}"]))
        self.bound[index].append(name)
        return name

    def some_name(self, index):
        return self.pick(*self.bound[index], *self.bound[index], self.pick(*NAMES))

    def number(self):
        return str(self.random.randrange(100))

    def _module(self, index):
        imports = [self.imported(index) for _ in range(self.pick(0, 1, 2) if index else 0)]
        rest = (self.pick(*[self.declared] * 6, self.logged)(index) for _ in range(self.pick(2, 3)))
        return [*imports, *rest]

    def _test(self, index):
        return [*(self.imported(index) for _ in range(2)), *(self.logged(index) for _ in range(2))]

    def _edit(self, index, lines):
        at = self.random.randrange(len(lines))
        match self.pick("add", "add", "import", "remove", "move", "number", "number", "name"):
            case "add":
                lines.insert(self.random.randint(0, len(lines)), self.declared(index))
            case "import":
                lines.insert(self.random.randint(0, len(lines)), self.imported(index))
            case "remove" if len(lines) > 1:
                del lines[at]
            case "move":
                lines.insert(at, lines.pop())
            case "number":
                lines[at] = (
                    lines[at].replace("return ", "return 1 + ").replace("= ", "= 1 and ", self.extension == "py")
                )
                lines[at] = lines[at].replace(" 7", " 17").replace(" 8", " 18")
            case _:
                lines[at] = lines[at].replace(f" {self.pick(*NAMES)}", f" {self.pick(*NAMES)}", 1)

    def constant(self):
        return self.pick("7", "8") + self.number()


class Script(Program):
    extension = "mjs"

    def imported(self, index):
        target = self.target(index)
        source, theirs = f'"./m{target}.mjs"', self.pick(*self.exports[target] or [None])
        kinds = ["namespace", "namespace", "bare", *["named"] * 3 * bool(theirs)]
        kinds += ["star", "star", "sub", *["forward"] * bool(theirs)] if index < MODULES else []
        match self.pick(*kinds):
            case "namespace":
                return f"import * as {self.new_name(index)} from {source};"
            case "named":
                return f"import {{ {theirs} as {self.new_name(index)} }} from {source};"
            case "star":
                self.exports[index] += self.exports[target]
                return f"export * from {source};"
            case "sub":
                return f"export * as {self._exported(index)} from {source};"
            case "forward":
                return f"export {{ {theirs} as {self._exported(index)} }} from {source};"
        return f"import {source};"

    def declared(self, index):
        value, other = self._expression(index), self.some_name(index)
        is_exported = self.random.random() < 0.7
        name = self._exported(index) if is_exported else self.new_name(index)
        return ("export " if is_exported else "") + self.pick(
            f"function {name}() {{ return {value}; }}",
            f"function {name}(p = {other}) {{ return p; }}",
            f"function {name}() {{ return this?.{self.pick(*NAMES)}; }}",
            f"const {name} = () => {{ return {value}; }};",
            f"const {name} = {self.constant()};",
            f"let {name} = {self.constant()};",
            f"const {name} = {{ a: {self.constant()}, b() {{ return {value}; }} }};",
            f"class {name} {{ static a = {self.constant()}; static b() {{ return {value}; }} }}",
            *([f"const {name} = [{other}];"] if other in self.bound[index][:-1] else []),
        )

    def logged(self, index):
        if index >= MODULES and self.random.random() < 0.05:
            return f'await import("./m{self.target(index)}.mjs").then((module) => log(() => module));'
        return f"log(() => {self._expression(index)});"

    def _exported(self, index):
        self.exports[index].append(self.new_name(index))
        return self.exports[index][-1]

    def _expression(self, index):
        name, key, deeper = self.some_name(index), self.pick(*NAMES), self.pick(*NAMES)
        return self.pick(
            *(self.constant(), name, f"typeof {name}", f"{name}()", f"{name}()", f"{name}[{key!r}]"),
            *(f"{name}.{key}", f"{name}.{key}", f"{name}.{key}()", f"{name}.{key}()", f"{name}.{key}.{deeper}"),
        )


class Python(Program):
    extension = "py"

    def files(self, statements=None):
        return super().files(statements) | {f"{self.folder}/__init__.py": ""}

    def imported(self, index):
        target = self.target(index)
        theirs = self.pick(*self.bound[target] or [None]) if target < index else None
        match self.pick("module", "alias", "star", *["named"] * 2 * bool(theirs)):
            case "module":
                return f"from . import m{target} as {self.new_name(index)}"
            case "alias":
                return f"import {self.folder}.m{target} as {self.new_name(index)}"
            case "named":
                return f"from .m{target} import {theirs} as {self.new_name(index)}"
        self.bound[index] += self.bound[target]
        return f"from .m{target} import *"

    def declared(self, index):
        value = self._expression(index)
        name = self.new_name(index) if self.random.random() < 0.8 else self.pick(*NAMES)
        return self.pick(
            f"def {name}(): return {value}",
            f"def {name}(): return {value}",
            f"def {name}(p= {self.constant()}): return p",
            f"{name} = {self.constant()}",
            f"{name} = [ {self.constant()}]",
            f"class {name}:\n    def b(): return {value}",
        )

    def logged(self, index):
        return f"log(lambda: {self._expression(index)})"

    def _expression(self, index):
        name, key = self.some_name(index), self.pick(*NAMES)
        if self.random.random() < 0.1:
            return self.pick(
                f"globals()[{key!r}]",
                f"getattr({name}, chr({ord(key)}))",
                f"eval(chr({ord(key)}))",
                f"{name}.__dict__[chr({ord(key)})]",
            )
        return self.pick(self.constant(), name, f"{name}()", f"{name}()", f"{name}.{key}", f"{name}.{key}()")


class PythonClasses(Python):
    """With classes, docstrings, annotations and the standard library. observe.py plays an installed package."""

    HEAD = "import functools, typing\nfrom dataclasses import dataclass\nfrom typing import TYPE_CHECKING"

    def imported(self, index):
        if index >= MODULES or self.random.random() < 0.7:
            return super().imported(index)
        return self.pick(
            f"import itertools as {self.new_name(index)}",
            f"from typing import {self.pick('Any', 'Any', 'Any', 'Missing')} as {self.new_name(index)}",
            f"if TYPE_CHECKING:\n    from .m{self.target(index)} import {self.pick(*NAMES)}",
        )

    def declared(self, index):
        if self.random.random() < 0.15:
            return super().declared(index)
        if self.random.random() < 0.4:
            decorator = self.pick(*[""] * 6, "@register\n", f"@functools.wraps({self._earlier(index)})\n")
            return decorator + self._function(index, "", lambda: self.new_name(index))
        members = "\n".join(self._member(index) for _ in range(self.pick(1, 2)))
        base = self.pick(*[""] * 6, *[self._earlier(index, "object")] * 2, "Exception", "Installed", "metaclass=Meta")
        decorator = self.pick(*[""] * 6, "@dataclass\n", "@dataclass\n", "@register\n")
        return f"{decorator}class {self.new_name(index)}({base}):\n{members}"

    def _module(self, index):
        lazy = self.pick("", "from __future__ import annotations\n")
        return [f'"Doc 7."\n{lazy}{self.HEAD}', *super()._module(index)]

    def _test(self, index):
        return [*super()._test(index), self.logged(index)]

    def _edit(self, index, lines):
        at = self.random.randrange(len(lines))
        match self.pick("member", "member", "docstring", "annotation", "import", "import", "other", "other"):
            case "member" if "class " in lines[at]:
                lines[at] += "\n" + self._member(index)
            case "docstring" | "member":
                lines[at] = lines[at].replace("Doc ", "Doc more ", 1).replace("p= ", "p= 1", self.pick(0, 1))
            case "annotation":
                lines[at] = lines[at].replace(": int", f": {self._type(index)}", 1)
            case "import":
                self._add_import(index, lines)
            case _:
                super()._edit(index, lines)

    def _add_import(self, index, lines):
        """Often beside one from the same module."""
        at = self.random.randint(1, min(3, len(lines)))
        words = lines[at - self.pick(0, 1) - (at == len(lines))].split()
        if words[0] == "from" and words[1].startswith(".m"):
            lines.insert(at, f"from {words[1]} import {self.pick(*NAMES)} as {self.new_name(index)}")
        else:
            lines.insert(at, self.imported(index))

    def _earlier(self, index, otherwise="len"):
        return self.pick(*self.bound[index] or [otherwise])

    def _type(self, index):
        name = self._earlier(index, "str")
        return self.pick(
            "int", "int", "str", name, repr(name), f"list[{name}]", f"typing.Optional[{name}]", f"{name} | None"
        )

    def _function(self, index, indent, name):
        annotation, value = self.pick("int", self._type(index)), self._expression(index)
        docstring = self.pick("", '"Doc 7."; ')
        return f"{indent}def {name()}(s=0, q: {annotation} = 0, p= {self.constant()}): {docstring}return p, {value}"

    def _member(self, index):
        name = self.pick(*NAMES)
        method = self._function(index, "    ", lambda: name)
        return self.pick(
            *(method, method, method, f"    @{self.pick('property', 'staticmethod', 'classmethod')}\n{method}"),
            *(f"    {name} = {self.constant()}", f"    {name}: int = {self.constant()}", '    "Doc 7."'),
            f"    def {self.pick('__len__', '__init__', '__call__')}(self): log(lambda: {self.constant()})",
            f"    def __init_subclass__(cls): log(lambda: {self.constant()})",
        )

    def _expression(self, index):
        name, key = self.some_name(index), self.pick(*NAMES)
        value = self.pick(name, name, f"{name}.{key}", f"{name}()", f"{name}().{key}")
        return self.pick(
            *(self.constant(), value, f"{value}()", f"{value}()", f"{value}.__doc__", f"describe({value})"),
            *(f"{value}.__annotations__", f"get_type_hints({value})", f"dir({value})", f"{value}.visit()"),
            *(f"getattr({value}, chr({ord(key)}))", "Installed.known", "describe(Installed.known[0])"),
            self.pick(f"{value}.__subclasses__()", f"len({value})", "sorted(globals())"),
        )
