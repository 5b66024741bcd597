"""The state that one process's test files share: its objects, and which changes to them count."""

from __future__ import annotations

import builtins
import linecache
import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from gc import get_referents
from types import (
    BuiltinFunctionType,
    CodeType,
    FrameType,
    FunctionType,
    GetSetDescriptorType,
    ModuleType,
    TracebackType,
)
from typing import Any, Callable, NamedTuple  # noqa: UP035 -- The alias below is evaluated on Python 3.9.
from weakref import ref

from truegreen_imports import namespace_of
from truegreen_imprint import Imprint
from truegreen_kinds import (
    attributes_descriptor,
    attributes_of_class,
    is_written_in_python,
    lineage_of,
)
from truegreen_objects import ATOMS, MISSING, Objects, is_same
from truegreen_parts import Unreadable, changed_parts
from truegreen_readings import Reader, reader_for, unreadable
from truegreen_watch import STDLIB

# How closely an object is watched, from the least to the most.
#   SURFACE: what the names of a dependency's module or class are bound to.
#   NAMED:   all that a dependency holds, if the project's code names it.
#   OWN:     all that the project holds.
SURFACE, NAMED, OWN = range(3)
_UNWATCHED = -1
# How closely to watch the module of this name. None is not at all.
Closeness = Callable[[str], "int | None"]
# The way to an object: its holder's place and a label, down from a module's or a fixture's name.
# None if that way may lead to another object in another run.
Place = object
# An object that another holds, how closely to watch it, and its label there.
_Held = tuple[object, int, object]

_MOST_OBJECTS = 500_000
_NEVER_ENTERED = (
    ModuleType,
    CodeType,
    FrameType,
    TracebackType,
    BuiltinFunctionType,
    GetSetDescriptorType,
    ref,
)
# The instances of these packages' classes are the runner's, or are values that only memoize, or
# have a reading.
_PACKAGES_NOT_ENTERED = frozenset(
    {
        "_pytest",
        "pluggy",
        "xdist",
        "execnet",
        "coverage",
        "pytest_cov",
        "importlib",
        "_frozen_importlib",
        "_frozen_importlib_external",
        "_abc",
        "typing",
        "typing_extensions",
        "annotationlib",
        "pathlib",
        "re",
    }
)
_CLASSES_NOT_ENTERED = frozenset(
    {
        "logging.Logger",
        "logging.Manager",
        "logging.PlaceHolder",
        "os._Environ",
        "_io.TextIOWrapper",
        "_io.BufferedWriter",
        "builtins.lazy_import",
    }
)
# What Python, pytest, freezegun and FastAPI bind for their own ends.
_BOOKKEEPING = frozenset(
    {
        "__builtins__",
        "__warningregistry__",
        "__slotnames__",
        "__annotations__",
        "__annotations_cache__",
        "__annotate_func__",
        "__spec__",
        "__loader__",
        "_value2member_map_",
        "_epoch",
        "_name_sequence",
        "_GLOBAL_MODULES_CACHE",
        "_endpoint_context_cache",
    }
)
_BOOKKEEPING_OF_SYS = frozenset(
    {
        "stdin",
        "stdout",
        "stderr",
        "last_type",
        "last_value",
        "last_traceback",
        "last_exc",
        "unraisablehook",
        "modules",
        "lazy_modules",
        "path",
        "path_importer_cache",
    }
)


class _Kind(NamedTuple):
    """How the instances of a type keep their state."""

    is_entered: bool
    # The descriptor that gives an instance's attributes.
    attributes: Any = None
    # It holds more than those: items, slots, or native references.
    has_more: bool = False
    reader: Reader | None = None


class State:
    """The objects that can be reached from the watched modules and fixtures."""

    def __init__(self, closeness: Closeness) -> None:
        self._closeness = closeness
        self._objects = Objects(self._is_excused)
        # By id, each object that was met, how closely it is watched, and its place. Holding it
        # keeps the id its own.
        self._met: dict[int, tuple[object, int, Place]] = {}
        # The same for a wider state, which answers for those that it watches closely.
        self._met_outside: dict[int, tuple[object, int, Place]] = {}
        self._kinds: dict[int, tuple[type, _Kind]] = {}
        # The ids of the dicts whose keys are attributes' names.
        self._namespaces: set[int] = set()
        # By id, the dicts that a dependency's objects keep in private attributes.
        self._private_tables: dict[int, object] = {}
        # By id, what `builtins._` may hold without that being a change.
        self._last_results: dict[int, object] = {id(MISSING): MISSING}
        # How many objects have come to lie under each label of each holder.
        self._newcomers: Counter[tuple[int, object]] = Counter()
        # Each has a value, its reader, and the readings of the last `step` and the last `change`.
        self._readings: list[list[Any]] = []
        self._unreadable: list[object] = []
        self.own_classes: list[type] = []
        for apart in (sys.modules, sys.path, sys.path_importer_cache, os.environ, linecache.cache):
            self.leave_out(apart)

    def __len__(self) -> int:
        return len(self._met)

    def inner(self) -> State:
        """An empty state, for objects that this one does not watch."""
        inner = State(self._closeness)
        inner._met_outside = self._met
        inner._kinds = self._kinds
        return inner

    def leave_out(self, value: object) -> None:
        """Never look into this object."""
        self._met[id(value)] = (value, OWN, None)

    def excuse_last_result(self, value: object) -> None:
        """That `builtins._` holds this value is as good as its holding none."""
        self._last_results[id(value)] = value

    def add_module(self, module: object, closeness: int) -> None:
        """Watch a module's globals, and what they hold, this closely."""
        namespace = namespace_of(module)
        self._namespaces.add(id(namespace))
        self._walk([(namespace, closeness, str(namespace.get("__name__")))])

    def add_file(self, module: object) -> None:
        """Watch all that a test file's own names hold."""
        self.add_module(module, OWN)

    def add_attributes(self, *owners: object) -> None:
        """Watch what is bound on these objects of the runner, if they are not watched yet."""
        for owner in owners:
            if id(owner) not in self._met:
                self.leave_out(owner)
                self._add_reading(owner, _public_attributes)

    def add_fixture(self, value: object, place: Place = None) -> bool:
        """Watch a fixture's value, and return whether all of its state can be read.

        What cannot is the caller's to answer for. No other value may have the same `place`.
        """
        known = len(self._unreadable)
        self._walk([(value, OWN, place)])
        is_readable = len(self._unreadable) == known
        del self._unreadable[known:]
        return is_readable

    def doubt(self) -> str | None:
        """Why any code that runs may change something unseen."""
        if len(self._met) > _MOST_OBJECTS:
            return "there are too many objects"
        if self._unreadable:
            return f"an instance of {type(self._unreadable[0]).__name__}"
        return None

    def change(self) -> str | None:
        """Words for something that is not as it was at the last call, if there is anything."""
        self.step()
        return self.lasting_change()

    def lasting_change(self) -> str | None:
        """The same, going by the last `step`."""
        found = None
        for watched, keys in self._objects.lasting_changes():
            if keys:
                found = _describe(watched, keys[0])
        for reading in self._readings:
            value, _, now, before = reading
            reading[3] = now
            if not is_same(before, now):
                found = _describe(value, MISSING)
        return found

    def step(self, imprint: Imprint | None = None) -> bool:
        """Whether anything has changed since the last look of either kind. Tells `imprint` what."""
        changes = list(self._objects.changes())
        counting = [(watched, keys) for watched, keys in changes if keys]
        if imprint:
            # The order in which modules were loaded, and so were watched, must not matter.
            counting.sort(key=lambda change: repr(self.place_of(change[0])))
            for watched, keys in counting:
                self._add_to(imprint, watched, keys)
        for watched, _ in changes:
            self._watch_newcomers(watched)
        has_changed = bool(counting)
        for reading in self._readings:
            value, reader, before, _ = reading
            reading[2] = _read(reader, value)
            if not is_same(before, reading[2]):
                has_changed = True
                if imprint:
                    imprint.spoil()  # A reading shows that something changed, and not all of it.
        return has_changed

    def place_of(self, value: object) -> Place:
        """Where a shared object was first found. Another run finds the like of it there."""
        met = self._met.get(id(value)) or self._met_outside.get(id(value))
        if met is None:
            return None
        return met[2]

    def _add_to(self, imprint: Imprint, watched: Any, keys: list[object]) -> None:
        try:
            values = changed_parts(watched, keys)
        except Unreadable:
            imprint.spoil()
        else:
            imprint.add(self.place_of(watched), values, self.place_of)

    def _watch_newcomers(self, holder: object) -> None:
        """A newcomer's place differs from those of the objects that were there before it."""
        _, closeness, place = self._met[id(holder)]
        waiting = []
        for held, how, label in self._held_by(holder, closeness):
            if id(held) not in self._met:
                self._newcomers[id(holder), label] += 1
            turn = self._newcomers[id(holder), label]
            waiting.append((held, how, _below(_below(place, label), f"#{turn}")))
        self._walk(waiting)

    def _is_excused(self, watched: object, key: object, was: object, is_now: object) -> bool:
        closeness = self._met[id(watched)][1]
        if is_now is MISSING and (_is_dead(key) or _is_dead(was)):
            return True  # A weak container drops an entry whenever the garbage is collected.
        if is_now is MISSING and type(key).__name__ == "_localdummy":
            return True  # A thread has ended, and its variables with it.
        if closeness != OWN and type(is_now) is ref:
            return True  # Whatever keeps that object alive has changed too.
        if id(watched) in self._private_tables and self._is_idle_entry(watched, was, is_now):
            return True
        if watched is builtins.__dict__ and type(key) is str and key == "_":
            return id(was) in self._last_results and id(is_now) in self._last_results
        if type(key) is str and id(watched) in self._namespaces:
            if self._is_bookkeeping(watched, key, closeness):
                return True
            if type(was).__name__ == "lazy_import":
                return True  # It has been resolved.
            if was is MISSING and namespace_of(is_now).get("__name__", "").endswith(f".{key}"):
                return True  # A package gains each of its modules as that is imported.
        return False

    def _is_idle_entry(self, table: object, was: object, is_now: Any) -> bool:
        """Whether it came of a mere lookup, or is a note on an object that only one test has."""
        if type(is_now) is ref:
            target = is_now()
            return type(target) is not FunctionType and id(target) not in self._met
        return type(table) is defaultdict and _is_blank(was) and _is_blank(is_now)

    def _is_bookkeeping(self, namespace: Any, name: str, closeness: int) -> bool:
        if namespace is sys.__dict__:
            return name in _BOOKKEEPING_OF_SYS
        if "cache" in name.lower() and name not in _BOOKKEEPING:
            # Python's own only remember what would come out the same. A framework's may hold the
            # project's data.
            return closeness == SURFACE or _is_pythons_own(namespace)
        return name in _BOOKKEEPING

    def _walk(self, waiting: list[tuple[Any, int, Place]]) -> None:
        while waiting and len(self._met) <= _MOST_OBJECTS:
            value, closeness, place = waiting.pop()
            if issubclass(type(value), type):
                closeness = self._closeness_of_class(value)
            identity = id(value)
            before = self._met.get(identity)
            if closeness < SURFACE or (before and before[1] >= closeness):
                continue
            outside = self._met_outside.get(identity)
            if outside and outside[1] >= min(closeness, NAMED):
                continue
            kind = self._kind_of(type(value))
            if not kind.is_entered:
                continue
            if before:
                place = before[2]
            self._met[identity] = (value, closeness, place)
            for held, how, label in self._enter(value, kind, closeness, is_new=before is None):
                waiting.append((held, how, _below(place, label)))

    def _enter(self, value: Any, kind: _Kind, closeness: int, *, is_new: bool) -> Iterator[_Held]:
        """Begin to watch an object, and give what it holds."""
        if issubclass(type(value), type):
            yield from self._enter_class(value, closeness)
            return
        attributes = None
        if kind.attributes is not None:
            attributes = kind.attributes.__get__(value)
        if type(value) is FunctionType:
            yield from self._enter_function(value, attributes, closeness)
            return
        if type(attributes) is dict:
            if self._wraps_a_dependency(attributes):
                return
            self._note_private_tables(value, attributes)
            yield self._namespace(attributes), closeness, "."
        if kind.reader and closeness == OWN:
            self._add_reading(value, kind.reader)
        if kind.has_more:
            if is_new and type(value) not in (tuple, frozenset):
                self._objects.add(value)
            yield from self._held_by(value, closeness)

    def _enter_class(self, value: type, closeness: int) -> Iterator[_Held]:
        if closeness == OWN:
            self.own_classes.append(value)
        yield self._namespace(attributes_of_class(value)), closeness, "."
        for position, base in enumerate(lineage_of(value)[1:]):
            yield base, closeness, position

    def _enter_function(
        self, function: FunctionType, attributes: Any, closeness: int
    ) -> Iterator[_Held]:
        if self._closeness(str(function.__module__)) != OWN:
            return
        namespace = self._namespace(attributes)
        parts = (function.__closure__, function.__defaults__, function.__kwdefaults__, namespace)
        for position, part in enumerate(parts):
            if part is not None:
                yield part, closeness, position

    def _note_private_tables(self, owner: object, attributes: dict[str, Any]) -> None:
        if self._closeness_of_class(type(owner)) == OWN:
            return
        for name, held in list(attributes.items()):
            if type(held) in (dict, defaultdict) and type(name) is str and name.startswith("_"):
                self._private_tables[id(held)] = held

    def _wraps_a_dependency(self, attributes: dict[str, Any]) -> bool:
        """A dependency's cached function is its own affair, whoever has imported it."""
        if "__wrapped__" not in attributes:
            return False
        return self._closeness(str(attributes.get("__module__"))) != OWN

    def _held_by(self, value: Any, closeness: int) -> Iterator[_Held]:
        if id(value) in self._namespaces:
            yield from self._bound_in(value, closeness)
            return
        for label, held in _labelled(value):
            # The globals of a module are watched as that module is.
            if type(held) not in ATOMS and not (type(held) is dict and "__spec__" in held):
                yield held, closeness, label

    def _bound_in(self, namespace: dict[Any, Any], closeness: int) -> Iterator[_Held]:
        for name, held in list(namespace.items()):
            if type(held) in ATOMS or type(name) is not str:
                continue
            if closeness == SURFACE and not issubclass(type(held), type):
                continue
            if not self._is_bookkeeping(namespace, name, closeness):
                yield held, closeness, name

    def _namespace(self, attributes: Any) -> Any:
        self._namespaces.add(id(attributes))
        return attributes

    def _add_reading(self, value: object, reader: Reader) -> None:
        if reader is unreadable:
            self._unreadable.append(value)
        else:
            now = _read(reader, value)
            self._readings.append([value, reader, now, now])

    def _closeness_of_class(self, value: type) -> int:
        """A class is watched as the module that defines it is, whoever holds it."""
        if not is_written_in_python(value):
            return _UNWATCHED
        closeness = self._closeness(str(attributes_of_class(value).get("__module__")))
        if closeness is None:
            return _UNWATCHED
        return closeness

    def _kind_of(self, kind: type) -> _Kind:
        if id(kind) not in self._kinds:
            self._kinds[id(kind)] = (kind, _study(kind))
        return self._kinds[id(kind)][1]


def _study(kind: type) -> _Kind:
    if issubclass(kind, type):
        return _Kind(is_entered=True)
    classes = kind.__mro__[:-1]
    names = [f"{one.__module__}.{one.__name__}" for one in classes]
    if kind in ATOMS or issubclass(kind, _NEVER_ENTERED) or _is_left_alone(names):
        return _Kind(is_entered=False)
    attributes = attributes_descriptor(classes)
    natives = [one for one in classes if not is_written_in_python(one)]
    has_slots = any(vars(one).get("__slots__") for one in classes)
    if "subprocess.Popen" in names:
        reader: Reader | None = unreadable
    else:
        reader = next(filter(None, map(reader_for, natives)), None)
    has_more = bool(natives) or has_slots or attributes is None
    return _Kind(is_entered=True, attributes=attributes, has_more=has_more, reader=reader)


def _is_left_alone(names: list[str]) -> bool:
    """`names` are the full names of a class and of its bases."""
    if names and names[0].partition(".")[0] in _PACKAGES_NOT_ENTERED:
        return True
    return not _CLASSES_NOT_ENTERED.isdisjoint(names)


def _labelled(value: Any) -> Iterable[tuple[object, object]]:
    """What an object refers to, each with a label that tells it from the rest, or else None."""
    if issubclass(type(value), (set, frozenset)):
        return [(None, held) for held in get_referents(value)]
    if not issubclass(type(value), dict):
        return enumerate(get_referents(value))
    found: list[tuple[object, object]] = []
    if type(value) is not dict:
        found += [(None, held) for held in get_referents(value)]  # It may have slots.
    for position, (key, held) in enumerate(list(dict.items(value))):
        found.append((f"key {position}", key))
        found.append(((key,) if type(key) is str else position, held))
    return found


def _below(place: Place, label: object) -> Place:
    if place is None or label is None:
        return None
    return (place, label)


def _is_blank(value: Any) -> bool:
    return value is MISSING or (type(value) in (set, list, dict) and not value)


def _is_pythons_own(namespace: dict[str, Any]) -> bool:
    path = dict.get(namespace, "__file__")
    return type(path) is str and path.startswith(STDLIB) and "-packages/" not in path


def _is_dead(value: Any) -> bool:
    return issubclass(type(value), ref) and ref.__call__(value) is None


def _public_attributes(owner: object) -> object:
    return {name: value for name, value in vars(owner).items() if not name.startswith("_")}


def _read(reader: Reader, value: object) -> object:
    try:
        return reader(value)
    except Exception as error:  # As for a connection that is closed.
        return repr(type(error))


def _describe(value: object, key: object) -> str:
    if type(key) is not str:
        return f"an instance of {type(value).__name__}"
    if type(value) is dict:
        module = value.get("__name__") or value.get("__module__")
        if type(module) is str:
            return f"{key!r} in {module}"
    return f"{key!r} in a dict"
