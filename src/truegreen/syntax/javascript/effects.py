"""What JavaScript can do to reach files without importing anything. Each use is an opening."""

import re

from tree_sitter import Node

from truegreen.syntax.facts import GAP, Facts
from truegreen.syntax.javascript.nodes import (
    arguments,
    call_of,
    is_typeof_operand,
    member_of,
    reference,
)
from truegreen.syntax.javascript.values import JavaScriptValues
from truegreen.syntax.script import Script, line_of, parent_kind

# Names that mean the same on any object.
_ON_ANY_OBJECT = frozenset(
    b"""
    toMatchFileSnapshot fileSnapshot setResolveSnapshotPath dlopen loadEnvFile chdir execve
    _linkedBinding _resolveFilename registerHooks
    """.split()
)
# These count only in a file that imports node:module.
_OF_NODE_MODULE = frozenset((b"register", b"_load", b"_compile", b"runMain", b"findPackageJSON"))
# By these jsdom reads a page, or what a page refers to. `resources: "usable"` may stand anywhere.
_OF_JSDOM = frozenset((b"fromFile", b"fromURL", b"resources"))
# What follows a name that is taken from node:test.
_FROM_NODE_TEST = re.compile(rb"""[\w\s,:]*\}\s*(?:from|=\s*require\()\s*["']node:test["']""")

# The members of `Deno` and `Bun` that touch no file and start no process.
_HARMLESS_MEMBERS = frozenset(
    """
    addSignalListener args bench build customInspect cwd deepEquals env errors exit hash inspect
    isatty memoryUsage nanoseconds noColor pid removeSignalListener serve sleep stderr stdin stdout
    test version
    """.split()
)
_GLOBAL_OBJECTS = ("globalThis", "window", "self", "global")
_CODE_THAT_MAY_LOAD = re.compile(r"\b(?:import|require|process|Deno|Bun)\b")


def read_effects(values: JavaScriptValues, facts: Facts) -> None:
    """Open the file if it can touch files, start processes or evaluate unknown code.

    The file's imports must be in `facts` already.
    """
    script = values.script
    imported = {found.specifier.removeprefix("node:") for found in facts.imports}

    names = _ON_ANY_OBJECT
    if "module" in imported:
        names |= _OF_NODE_MODULE
    if "jsdom" in imported or b"JSDOM" in script.words or b"usable" in script.words:
        names |= _OF_JSDOM
    for name in script.named(names):
        facts.add_opening(f"uses {script.text(name)}", line_of(name))

    members = [b"binding"]
    if "test" in imported:
        members.append(b"run")
    for name in script.named(members):
        if _is_builtin_member(script, name):
            facts.add_opening(f"uses {script.text(reference(name))}", line_of(name))

    for name in script.named((b"Deno", b"Bun")):
        _read_runtime_object(script, name, facts)
    for name in script.named((b"eval", b"Function")):
        _read_evaluation(values, name, facts)


def _is_builtin_member(script: Script, name: Node) -> bool:
    """`process.binding` and node:test's `run`, but no other object's."""
    if _FROM_NODE_TEST.match(script.source, name.end_byte):
        return True
    return script.text(reference(name)) in ("process.binding", "test.run")


def _as_global(script: Script, name: Node) -> Node | None:
    """The whole expression, if this name stands for the global that it spells."""
    whole = reference(name)
    if whole == name:
        is_global = name.type.startswith(("identifier", "shorthand"))
    else:
        owner = script.field(whole, "object")
        is_global = any(word in owner for word in _GLOBAL_OBJECTS)
    if is_global:
        return whole
    return None


def _read_runtime_object(script: Script, name: Node, facts: Facts) -> None:
    runtime = _as_global(script, name)
    is_in_type = parent_kind(name).startswith("nested_")
    if runtime is None or is_typeof_operand(runtime) or is_in_type:
        return
    member_name = ""
    if member := member_of(runtime):
        member_name = script.field(member, "property")
    if member_name not in _HARMLESS_MEMBERS:
        used = f"{script.text(name)}.{member_name}".rstrip(".")
        facts.add_other_runtime(f"uses {used}", line_of(name))


def _read_evaluation(values: JavaScriptValues, name: Node, facts: Facts) -> None:
    function = _as_global(values.script, name)
    if function is None:
        return
    if call := call_of(function):
        code = " ".join(values.fold(argument) for argument in arguments(call))
    elif values.script.text(name) == "Function" or is_typeof_operand(function):
        return  # `instanceof Function`, `Function.prototype`, and the like.
    else:
        code = GAP  # `eval` is passed on.

    if GAP in code:
        facts.add_opening("evaluates code that is computed", line_of(name))
    elif _CODE_THAT_MAY_LOAD.search(code):
        facts.add_unknown("evaluates code that loads a module", line_of(name))
