"""Reads a policy from TOML, and reports every fault in it at once."""

import re
from collections.abc import Iterator, Mapping
from types import UnionType
from typing import Any, Literal, get_args, get_origin

import msgspec

from truegreen.config.consistency import inconsistencies
from truegreen.config.faults import Fault, nearest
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


def load_policy(path: str, content: bytes, runners: Mapping[str, RunnerSpec]) -> Policy | None:
    """Parse `truegreen.toml` or `pyproject.toml`. The latter may have no `[tool.truegreen]`, and no policy."""
    if path == PYPROJECT and "truegreen" not in text_of(content):
        return None
    if len(content) > _LARGEST:
        raise Refusal(
            Diagnostic("config-syntax", f"this is over {_LARGEST >> 20} MiB", "Shorten it.", path)
        )
    try:
        text = content.decode("utf-8-sig")
        table = parse_toml(text)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise Refusal(
            Diagnostic("config-syntax", "this is not UTF-8", "Save it as UTF-8.", path, line)
        ) from error
    except ValueError as error:
        raise Refusal(
            Diagnostic("config-syntax", f"this is not valid TOML: {error}", None, path)
        ) from error
    prefix: tuple[str, ...] = ()
    if path == PYPROJECT:
        prefix = ("tool", "truegreen")
        if not isinstance(tool := table.get("tool"), dict) or "truegreen" not in tool:
            return None
        table = tool["truegreen"]
    try:
        written = msgspec.convert(table, WrittenPolicy)
    except msgspec.ValidationError:
        written = None
    if written and all(gate.runner in (None, *runners) for gate in written.gates.values()):
        faults = list(inconsistencies(written, runners))
        if not faults:
            return written.resolve(runners)
    else:
        faults = list(_faults(table, WrittenPolicy, (), tuple(runners)))
    raise Refusal(*(_diagnostic(fault, prefix, path, text) for fault in faults))


def _faults(
    value: object, kind: Any, key: tuple[str, ...], runners: tuple[str, ...]
) -> Iterator[Fault]:
    """msgspec stops at the first fault, so go through the tables and ask it about each value."""
    if RunnerName in get_args(kind):
        kind = Literal[runners] | None
    members = get_args(kind) if isinstance(kind, UnionType) else (kind,)
    table = next((one for one in members if isinstance(one, type) and issubclass(one, Table)), None)
    if isinstance(value, dict) and table:
        fields = msgspec.structs.fields(table)
        known = {field.encode_name: field.type for field in fields}
        lacking = (
            field.encode_name
            for field in fields
            if field.required and field.encode_name not in value
        )
        yield from (Fault(key, f"this needs `{name}`") for name in lacking)
        for name, item in value.items():
            if name in known:
                yield from _faults(item, known[name], (*key, name), runners)
            else:
                yield Fault((*key, name), "unknown key", nearest(name, known))
    elif isinstance(value, dict) and get_origin(kind) is dict:
        for name, item in value.items():
            yield from _faults(item, get_args(kind)[1], (*key, name), runners)
    else:
        try:
            msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            if choices := _choices(kind):
                yield Fault(
                    key,
                    f"{value!r} is not one of {', '.join(choices)}",
                    nearest(str(value), choices),
                )
            else:
                yield Fault(key, _in_toml_terms(str(error)))


def _choices(kind: Any) -> list[str]:
    return [
        word
        for arg in get_args(kind)
        for word in ([arg] if isinstance(arg, str) else _choices(arg))
    ]


def _in_toml_terms(message: str) -> str:
    terms = {
        " | null": "",
        r" matching regex '\\S'": " that is not blank",
        " of length >= 1": " that is not empty",
        "`$[": "`[",
    }
    for old, new in terms.items():
        message = message.replace(old, new)
    names = {
        "str": "string",
        "int": "integer",
        "float": "number",
        "bool": "boolean",
        "object": "table",
    }
    return re.sub(
        r"\b(str|int|float|bool|object)\b", lambda m: names[m[0]], message[0].lower() + message[1:]
    )


def _diagnostic(fault: Fault, prefix: tuple[str, ...], path: str, text: str) -> Diagnostic:
    key = (*prefix, *fault.key)
    position = 0
    for part in key:  # Each part of a key is written after the one before it.
        found = re.compile(rf"""(?m)^[^#\n]*?(?<![\w-])({re.escape(part)})["']?\s*[=.\]]""")
        match = found.search(text, text.rfind("\n", 0, position) + 1)
        position = match.start(1) if match else position
    line = text.count("\n", 0, position) + 1
    return Diagnostic("config-invalid", f"{'.'.join(key)}: {fault.cause}", fault.hint, path, line)
