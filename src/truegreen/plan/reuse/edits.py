"""What differs between two versions of a module."""

from collections.abc import Mapping

from msgspec import Struct

from truegreen.syntax.fingerprint import Binding, Fingerprint, Request


class Edit(Struct, frozen=True):
    """All of it is in terms of the older version."""

    top_changed: bool
    # The functions that cannot be counted on to do what they did, each with words for the one that changed.
    bodies: dict[int, str] = {}
    # The top-level names and the exports that may stand for something else, each with whether it came or went.
    names: dict[str, bool] = {}
    exports: dict[str, bool] = {}
    # It imports other names than it did, so linking it may fail.
    rewired: bool = False
    # The older and the newer statements that load modules, if they differ.
    requests: tuple[list[Request], list[Request]] | None = None


def edit_between(old: Fingerprint, new: Fingerprint) -> Edit:
    if old.top.digest != new.top.digest:
        return Edit(top_changed=True, rewired=True)
    bindings = _differing(old.bindings, new.bindings)
    names = {
        name: _places(old.bindings.get(name)) != _places(new.bindings.get(name))
        for name in bindings
    }
    imports, exports = _differing(old.imports, new.imports), _differing(old.exports, new.exports)
    requests = (old.requests, new.requests) if old.requests != new.requests else None
    return Edit(
        top_changed=False,
        bodies=_changed_bodies(old, new, names),
        names=dict.fromkeys(imports, False) | names,
        exports={name: (name in old.exports) != (name in new.exports) for name in exports},
        rewired=bool(imports or exports or requests),
        requests=requests,
    )


def _changed_bodies(
    old: Fingerprint, new: Fingerprint, names: Mapping[str, bool]
) -> dict[int, str]:
    """Functions are matched by their place in the code around them, so where that changed, they all did."""
    counterparts = {body.key: body for body in new.bodies}
    changed: dict[int, str] = {}
    for index, body in enumerate(old.bodies):
        counterpart = counterparts.get(body.key)
        if body.parent is not None and body.parent in changed:
            changed[index] = changed[body.parent]
        elif body.binding is not None and body.binding in names:
            changed[index] = body.binding
        elif counterpart is None or counterpart.digest != body.digest:
            changed[index] = body.name or f"the function at line {(counterpart or body).line}"
    return changed


def _differing(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return sorted(
        name
        for name in old.keys() | new.keys()
        if _essence(old.get(name)) != _essence(new.get(name))
    )


def _essence(value: object) -> object:
    return (value.digest, value.places) if isinstance(value, Binding) else value


def _places(binding: Binding | None) -> tuple[int, ...]:
    return binding.places if binding else ()
