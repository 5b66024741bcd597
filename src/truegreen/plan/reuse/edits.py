"""What differs between two fingerprints of a module."""

from collections.abc import Container, Mapping

from msgspec import Struct

from truegreen.syntax.fingerprint import Body, Fingerprint, Request, Wire


class Edit(Struct, frozen=True):
    """The parts of a module that changed. All of it is in terms of the older version."""

    # Code with effects changed, which reaches whoever loads the module. The rest is then not told.
    top_changed: bool
    # The functions that may not do what they did, by index, each with words for what changed.
    # In Python their descriptions follow, at the indexes that `Usage.modules` gives them.
    bodies: dict[int, str] = {}
    # The same for the very text of Python's functions.
    texts: dict[int, str] = {}
    # The top-level names and the exports that may stand for something else. The value tells
    # whether one came or went. A declaration that moved past a statement with effects did both.
    names: dict[str, bool] = {}
    exports: dict[str, bool] = {}
    # Those of the names that stood for a class of Python, and still do.
    classes: frozenset[str] = frozenset()
    # It imports or exports other names than it did, so linking it may fail.
    rewired: bool = False
    # It is Python, whose top level may now fail part of the way through.
    may_fail: bool = False
    # The older and the newer statements that load modules, if they differ.
    requests: tuple[list[Request], list[Request]] | None = None


def edit_between(old: Fingerprint, new: Fingerprint) -> Edit:
    """Compare two versions part by part. A part is the same only if its digest is."""
    if old.top.digest != new.top.digest:
        return Edit(top_changed=True, rewired=True)

    declarations = _changed_declarations(old, new)
    if old.is_python:
        return _python_edit(old, new, declarations)
    imports = _changed_wires(old.imports, new.imports)
    exports = {}
    for name in _changed_wires(old.exports, new.exports):
        exports[name] = name not in old.exports or name not in new.exports
    requests = _changed_requests(old, new)

    return Edit(
        top_changed=False,
        bodies=_changed_bodies(old, new, declarations),
        names=dict.fromkeys(imports, False) | declarations,
        exports=exports,
        rewired=bool(imports or exports or requests),
        requests=requests,
    )


def _python_edit(old: Fingerprint, new: Fingerprint, declarations: dict[str, bool]) -> Edit:
    """Its imports are among the declarations, or in other parts."""
    bodies = _changed_bodies(old, new, declarations)
    texts = {}
    counterparts = {body.key: body for body in new.bodies}
    count = len(old.bodies)
    for index, body in enumerate(old.bodies):
        counterpart = counterparts.get(body.key)
        is_displaced = body.parent in bodies or body.binding in declarations
        if counterpart is None or is_displaced or counterpart.description != body.description:
            bodies[count + index] = f"the docstring or signature of {body.name}"
        if counterpart is None or is_displaced or counterpart.text != body.text:
            texts[2 * count + index] = f"the text of {body.name}"

    requests = _changed_requests(old, new)
    return Edit(
        top_changed=False,
        bodies=bodies,
        texts=texts,
        names=declarations,
        classes=frozenset(_classes(old) & _classes(new) & declarations.keys()),
        # Whether an annotation can be evaluated may depend on what an import gives.
        rewired=bool(requests) or old.evaluated != new.evaluated,
        may_fail=bool(requests or declarations) or old.evaluated != new.evaluated,
        requests=requests,
    )


def _classes(module: Fingerprint) -> set[str]:
    return {name for name, binding in module.bindings.items() if binding.is_class}


def _changed_requests(
    old: Fingerprint, new: Fingerprint
) -> tuple[list[Request], list[Request]] | None:
    if old.requests == new.requests:
        return None
    return old.requests, new.requests


def _changed_declarations(old: Fingerprint, new: Fingerprint) -> dict[str, bool]:
    """The inert declarations that differ, each with whether it came, went or moved."""
    changed = {}
    for name in sorted(old.bindings.keys() | new.bindings.keys()):
        before = old.bindings.get(name)
        after = new.bindings.get(name)
        if before is None or after is None or before.places != after.places:
            changed[name] = True
        elif before.digest != after.digest:
            changed[name] = False
    return changed


def _changed_wires(old: Mapping[str, list[Wire]], new: Mapping[str, list[Wire]]) -> list[str]:
    names = old.keys() | new.keys()
    return sorted(name for name in names if old.get(name) != new.get(name))


def _changed_bodies(
    old: Fingerprint, new: Fingerprint, changed_declarations: Container[str]
) -> dict[int, str]:
    """Functions are matched by their place in the code around them.

    So where that code changed, all the functions in it count as changed.
    """
    counterparts = {body.key: body for body in new.bodies}
    changed: dict[int, str] = {}
    for index, body in enumerate(old.bodies):
        counterpart = counterparts.get(body.key)
        if body.parent is not None and body.parent in changed:
            changed[index] = changed[body.parent]
        elif body.binding is not None and body.binding in changed_declarations:
            changed[index] = body.binding
        elif counterpart is None:
            changed[index] = _describe(body, body.line)
        elif counterpart.digest != body.digest:
            changed[index] = _describe(body, counterpart.line)
    return changed


def _describe(body: Body, line: int) -> str:
    return body.name or f"the function at line {line}"
