"""What JavaScript can do to reach files without importing anything."""
# ruff: noqa: SIM905  (as a list, each of these words would take a line)

import re

from tree_sitter import Node

from truegreen.syntax.facts import GAP, Facts
from truegreen.syntax.javascript.nodes import arguments, call_of, is_tested, member_of, reference
from truegreen.syntax.javascript.values import ScriptValues
from truegreen.syntax.script import Script, line_of

# The members of `Deno` and `Bun` that touch no file and start no process.
_HARMLESS = frozenset(
    "addSignalListener args bench build customInspect cwd deepEquals env errors exit hash inspect isatty "
    "memoryUsage nanoseconds noColor pid removeSignalListener serve sleep stderr stdin stdout test "
    "version".split()
)
_GLOBALS = ("globalThis", "window", "self", "global")
_LOADS = re.compile(r"\b(?:import|require|process|Deno|Bun)\b")

# Names that mean the same on any object, and those of node:module.
_ANYWHERE = frozenset(
    b"toMatchFileSnapshot fileSnapshot setResolveSnapshotPath dlopen loadEnvFile chdir execve _linkedBinding "
    b"_resolveFilename registerHooks".split()
)
_MODULE_HOOKS = (b"register", b"_load", b"_compile", b"runMain", b"findPackageJSON")
_FROM_NODE_TEST = re.compile(rb"""[\w\s,:]*\}\s*(?:from|=\s*require\()\s*["']node:test["']""")


def read_effects(values: ScriptValues, facts: Facts) -> None:
    script = values.script
    imported = {found.specifier.removeprefix("node:") for found in facts.imports}
    for name in script.named([*_ANYWHERE, *(_MODULE_HOOKS if "module" in imported else ())]):
        facts.add_opening(f"uses {script.text(name)}", line_of(name))
    for name in script.named((b"binding", b"run") if "test" in imported else [b"binding"]):
        if _is_builtin_member(script, name):
            facts.add_opening(f"uses {script.text(reference(name))}", line_of(name))
    for name in script.named((b"Deno", b"Bun")):
        _read_runtime(script, name, facts)
    for name in script.named((b"eval", b"Function")):
        _read_evaluation(values, name, facts)


def _is_builtin_member(script: Script, name: Node) -> bool:
    """`process.binding` and node:test's `run`, but no other object's."""
    is_imported = _FROM_NODE_TEST.match(script.source, name.end_byte) is not None
    return is_imported or script.text(reference(name)) in ("process.binding", "test.run")


def _global(script: Script, name: Node) -> Node | None:
    """The expression, if this name stands for the global that it spells."""
    whole = reference(name)
    if whole != name:
        return whole if any(word in script.field(whole, "object") for word in _GLOBALS) else None
    return name if name.type.startswith(("identifier", "shorthand")) else None


def _read_runtime(script: Script, name: Node, facts: Facts) -> None:
    runtime = _global(script, name)
    if (
        runtime is None
        or is_tested(runtime)
        or (name.parent and name.parent.type.startswith("nested_"))
    ):
        return
    member = member_of(runtime)
    method = script.field(member, "property") if member else ""
    if method not in _HARMLESS:
        facts.add_opening(f"uses {script.text(name)}.{method}".rstrip("."), line_of(name))


def _read_evaluation(values: ScriptValues, name: Node, facts: Facts) -> None:
    function = _global(values.script, name)
    if function is None:
        return
    call = call_of(function)
    if call is None and (values.script.text(name) == "Function" or is_tested(function)):
        return  # `instanceof Function`, `Function.prototype`, and the like.
    code = " ".join(map(values.fold, arguments(call))) if call else GAP
    if GAP in code:
        facts.add_opening("evaluates code that is computed", line_of(name))
    elif _LOADS.search(code):
        facts.add_unknown("evaluates code that loads a module", line_of(name))
