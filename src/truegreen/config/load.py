"""Reads a policy from TOML, and reports every fault in it at once."""

import re
from collections.abc import Callable, Iterator, Mapping
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import msgspec

from truegreen.config.consistency import inconsistencies
from truegreen.config.faults import Fault, Key, nearest
from truegreen.config.gates import RunnerName
from truegreen.config.schema import Policy, WrittenPolicy
from truegreen.config.table import Table
from truegreen.config.toml import parse_toml
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal

CONFIG = "truegreen.toml"
PYPROJECT = "pyproject.toml"
_LARGEST = 4 * 2**20

# What msgspec says, and how to say that of TOML.
_PHRASES = {
    " | null": "",
    r" matching regex '\\S'": " that is not blank",
    " of length >= 1": " that is not empty",
    "`$[": "`[",
}
_TYPE_NAMES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "object": "table",
}


def load_policy(
    path: str,
    content: bytes,
    runners: Mapping[str, RunnerSpec],
    expand: Callable[[WrittenPolicy], Policy | list[Fault]] | None = None,
) -> Policy | None:
    """Parse `truegreen.toml` or `pyproject.toml`, whose gates may name any of `runners`.

    Returns None for a `pyproject.toml` without `[tool.truegreen]`. Raises `Refusal` with all the
    faults of a config that is not valid. `expand` judges a config that has a `[workspace]`, which
    takes a tree. Without it, that table stands for no gates.
    """
    if path == PYPROJECT and "truegreen" not in text_of(content):
        return None
    text = _decode(path, content)
    table = _parse(path, text)
    prefix: Key = ()
    if path == PYPROJECT:
        tools = table.get("tool")
        if not isinstance(tools, dict) or "truegreen" not in tools:
            return None
        table = tools["truegreen"]
        prefix = ("tool", "truegreen")

    written = _convert(table, runners)
    if written is None:
        faults = list(_TypeChecker(runners).faults(table, WrittenPolicy, ()))
    elif written.workspace and expand:
        expanded = expand(written)
        if isinstance(expanded, Policy):
            return expanded
        faults = expanded
    else:
        faults = list(inconsistencies(written, runners))
    if written is None or faults:
        raise Refusal(*(_diagnostic(fault, prefix, path, text) for fault in faults))
    return written.resolve(runners)


def _decode(path: str, content: bytes) -> str:
    if len(content) > _LARGEST:
        message = f"this is over {_LARGEST >> 20} MiB"
        raise Refusal(Diagnostic("config-syntax", message, "Shorten it.", path))
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = Diagnostic("config-syntax", "this is not UTF-8", "Save it as UTF-8.", path, line)
        raise Refusal(problem) from error


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        return parse_toml(text)
    except ValueError as error:
        message = f"this is not valid TOML: {error}"
        raise Refusal(Diagnostic("config-syntax", message, None, path)) from error


def _convert(table: object, runners: Mapping[str, RunnerSpec]) -> WrittenPolicy | None:
    """None if some value has the wrong type, or names no known runner."""
    try:
        written = msgspec.convert(table, WrittenPolicy)
    except msgspec.ValidationError:
        return None
    gates = list(written.gates.values())
    if written.workspace:
        gates.extend(written.workspace.gates.values())
    for gate in gates:
        if gate.runner is not None and gate.runner not in runners:
            return None
    return written


class _TypeChecker:
    """msgspec stops at the first fault, so this goes through the tables and asks of each value."""

    def __init__(self, runners: Mapping[str, RunnerSpec]) -> None:
        self._runner_name: Any = Literal[tuple(runners)] | None

    def faults(self, value: object, kind: Any, key: Key) -> Iterator[Fault]:
        if RunnerName in get_args(kind):
            kind = self._runner_name
        table = _table_in(kind)
        if isinstance(value, dict) and table:
            yield from self._table_faults(value, table, key)
        elif isinstance(value, dict) and get_origin(kind) is dict:
            _, item_kind = get_args(kind)
            for name, item in value.items():
                yield from self.faults(item, item_kind, (*key, name))
        else:
            yield from _value_faults(value, kind, key)

    def _table_faults(
        self, value: dict[str, object], table: type[Table], key: Key
    ) -> Iterator[Fault]:
        kinds = {}
        for field in msgspec.structs.fields(table):
            kinds[field.encode_name] = field.type
            if field.required and field.encode_name not in value:
                yield Fault(key, f"this needs `{field.encode_name}`")
        for name, item in value.items():
            if name in kinds:
                yield from self.faults(item, kinds[name], (*key, name))
            else:
                yield Fault((*key, name), "unknown key", nearest(name, kinds))


def _table_in(kind: Any) -> type[Table] | None:
    """The table that a type is, or that is a member of its union."""
    members: tuple[Any, ...] = (kind,)
    if isinstance(kind, UnionType):
        members = get_args(kind)
    for member in members:
        if isinstance(member, type) and issubclass(member, Table):
            return member
    return None


def _value_faults(value: object, kind: Any, key: Key) -> Iterator[Fault]:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        if choices := _choices(kind):
            cause = f"{value!r} is not one of {', '.join(choices)}"
            yield Fault(key, cause, nearest(str(value), choices))
        else:
            yield Fault(key, _in_toml_terms(str(error)))


def _choices(kind: Any) -> list[str]:
    """The words of every `Literal` within a type."""
    words = []
    for part in get_args(kind):
        if isinstance(part, str):
            words.append(part)
        else:
            words.extend(_choices(part))
    return words


def _in_toml_terms(message: str) -> str:
    for old, new in _PHRASES.items():
        message = message.replace(old, new)
    message = message[0].lower() + message[1:]
    for old, new in _TYPE_NAMES.items():
        message = re.sub(rf"\b{old}\b", new, message)
    return message


def _diagnostic(fault: Fault, prefix: Key, path: str, text: str) -> Diagnostic:
    key = (*prefix, *fault.key)
    message = f"{'.'.join(key)}: {fault.cause}"
    return Diagnostic("config-invalid", message, fault.hint, path, _line_of(key, text))


def _line_of(key: Key, text: str) -> int:
    """The line on which a key is probably written. Each part stands after the one before it."""
    position = 0
    for part in key:
        as_key = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(part)})["']?\s*[=.\]]""")
        line_start = text.rfind("\n", 0, position) + 1
        if found := as_key.search(text, line_start):
            position = found.start(1)
    return text.count("\n", 0, position) + 1
