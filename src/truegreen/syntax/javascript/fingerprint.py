"""The fingerprint of JavaScript and TypeScript, and the cases in which a file can have none."""

import re

from truegreen.syntax.dialects import Dialect
from truegreen.syntax.fingerprint import LOADS, MAY_BE_DROPPED, Fingerprint, Request
from truegreen.syntax.fingerprinter import digest_of
from truegreen.syntax.functions import Function
from truegreen.syntax.javascript.statements import LoadingStatement, ModuleReader
from truegreen.syntax.script import Script

# What a compiler acts on even in a function that never runs.
_ACTS_WITHOUT_RUNNING = re.compile(
    rb"\b(?:vi|vitest)\s*\.\s*(?:mock|unmock|hoisted)\b"
    rb"|import\s*\.\s*meta\s*\.\s*glob"
    rb"|\$(?:state|derived)\b"
)
# TypeScript drops `import a = b` unless some function uses it, and we don't follow that.
_IMPORT_ALIAS = re.compile(rb"\bimport\s+[\w$]+\s*=")
# Node finds a CommonJS module's exports by its text, wherever they stand.
_COMMONJS_EXPORT = re.compile(rb"(?:module\.)?exports\b")


def fingerprint_module(
    source: bytes, dialect: Dialect, scripts: list[Script], functions: list[Function]
) -> Fingerprint | None:
    """None if some of the code is not in the tree, or acts from wherever it stands."""
    if _ACTS_WITHOUT_RUNNING.search(source) or _IMPORT_ALIAS.search(source):
        return None
    is_typescript = dialect in (Dialect.TYPESCRIPT, Dialect.TSX)
    # The metadata of decorators turns types into values.
    erases_types = is_typescript and not any(map(_has_decorators, scripts))
    module = ModuleReader(source, functions, erases_types=erases_types)
    if dialect is Dialect.COMPONENT:
        module.read_markup()
    for script in scripts:
        module.read(script)
    if not all(_parser_saw_all_of(script, module) for script in scripts):
        return None

    mentions: set[bytes] = set()
    mentioned_names: set[bytes] = set()
    for draft in module.all_drafts():
        mentions |= draft.mentions
        mentioned_names |= draft.first_names()
    has_escaped_name = any(b"\\u" in mention for mention in mentions)
    if b"eval" in mentioned_names or has_escaped_name or _shadows_a_built_in(module):
        return None

    _mark_uses_of_the_namespace(module)
    _add_file_traits(module, mentions)
    return Fingerprint(
        top=module.top.finish(),
        bodies=module.finished_bodies(),
        bindings=module.finished_bindings(),
        has_effects=module.effects > 0,
        imports=module.imports,
        exports=module.exports,
        stars=module.stars,
        requests=_requests(module, dialect, mentioned_names),
        reads_types=module.reads_types,
        mocks=module.mocks,
    )


def _has_decorators(script: Script) -> bool:
    signs = re.finditer(rb"@", script.source)
    return any(script.at(sign.start()).type == "@" for sign in signs)


def _parser_saw_all_of(script: Script, module: ModuleReader) -> bool:
    """A repair hides text from the parser, which is harmless only in the `unparsed` stretches."""
    start, end = script.root.byte_range
    position = start
    for gap_start, gap_end in (*sorted(module.unparsed), (end, end)):
        if script.repaired[position:gap_start] != module.source[position:gap_start]:
            return False
        position = max(position, gap_end)
    return True


def _shadows_a_built_in(module: ModuleReader) -> bool:
    """`new Map()` was taken to be inert, which holds only if `Map` is the built-in one."""
    declared = {name.encode() for name in module.imports}
    for draft in module.all_drafts():
        declared |= draft.declared
    return not declared.isdisjoint(module.inertness.built_ins)


def _mark_uses_of_the_namespace(module: ModuleReader) -> None:
    """Called as `namespace.f()`, an exported function has a whole module for its `this`."""
    exported = _exported_variables(module)
    for draft in module.this_users:
        if draft.binding is None or _may_be_exported(draft.binding, module, exported):
            draft.mention_any_module()


def _exported_variables(module: ModuleReader) -> set[bytes]:
    variables: set[bytes] = set()
    for wires in module.exports.values():
        variables.update(wire.name.encode() for wire in wires if not wire.specifier)
    return variables


def _may_be_exported(name: str, module: ModuleReader, exported: set[bytes]) -> bool:
    """Under its own name, or by way of another value, as in `export const g = f`."""
    if name.encode() in exported:
        return True
    for draft in (module.top, *module.bindings.values()):
        if draft.binding != name and name.encode() in draft.mentions:
            return True
    return False


def _add_file_traits(module: ModuleReader, mentions: set[bytes]) -> None:
    """What a loader finds by scanning the text belongs to the top level, wherever it stands."""
    commonjs_exports = set(filter(_COMMONJS_EXPORT.match, mentions))
    module.top.tokens += sorted(module.file_traits | commonjs_exports)
    for specifier in module.stars:
        module.top.tokens.append(b"*" + specifier.encode())


def _requests(module: ModuleReader, dialect: Dialect, mentioned: set[bytes]) -> list[Request]:
    used = _exported_variables(module)
    for draft in module.all_drafts():
        used |= draft.free_names()
    requests = []
    for statement in module.loading:
        use = LOADS
        if dialect is not Dialect.JAVASCRIPT:
            use = _use_in_typescript(statement, used, mentioned, module.source)
        requests.append(Request(statement.specifier, use, statement.place))
    return list(dict.fromkeys(requests))


def _use_in_typescript(
    statement: LoadingStatement, used: set[bytes], mentioned: set[bytes], source: bytes
) -> str:
    """Whether TypeScript keeps an import, as `Request.use` says it."""
    if statement.variables is None:
        return LOADS
    variables = [name.encode() for name in statement.variables]
    if not used.isdisjoint(variables):
        return LOADS
    if mentioned.isdisjoint(variables):
        return MAY_BE_DROPPED
    # It is mentioned only where something else may have that name, so any edit may decide.
    return digest_of([source])
