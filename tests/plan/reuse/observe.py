"""Runs each test of each version as real modules, and prints what it logged and which functions it ran."""

import builtins
import importlib
import inspect
import json
import re
import sys
import typing
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import FunctionType, ModuleType, SimpleNamespace

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).parents[3] / "src/truegreen/runners/probes/python-path"))
Descriptions = importlib.import_module("truegreen_descriptions").Descriptions
WATCHER = SimpleNamespace(guarded=lambda action: lambda *given: action(*given))
WATCHER.is_projects_code = lambda code: code.co_filename.startswith("case")


class Installed:
    """A base class of an installed package, which finds methods by convention and keeps its subclasses."""

    known = ()

    def __init_subclass__(cls):
        Installed.known += (cls,)

    def visit(self):
        return [getattr(self, name)() for name in "abcde" if hasattr(self, name)]


class Meta(type):
    def __init__(cls, *_):
        Installed.known += (cls,)


def register(value):
    Installed.known += (value,)
    return value


def describe(value):
    return [value.__doc__, str(inspect.signature(value))]


class Files:
    def __init__(self, files, ran):
        self.files, self.ran = files, ran

    def find_spec(self, name, *_):
        stem = name.replace(".", "/")
        path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self.files), None)
        return path and ModuleSpec(name, self, origin=path, is_package="." not in name)

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        path = module.__spec__.origin
        self.ran[path] = []
        exec(compile(self.files[path], path, "exec"), vars(module))


def show(value, depth=0):
    if isinstance(value, ModuleType) and value.__name__.startswith("case"):
        names = sorted(name for name in vars(value) if depth < 2 and not name.startswith("__"))
        return [(name, show(getattr(value, name), depth + 1)) for name in names]
    if isinstance(value, type):
        names = [(name, show(item, 2)) for name, item in vars(value).items() if depth < 2 and name[0] != "_"]
        return [value.__name__, names]
    if isinstance(value, FunctionType):
        return value.__name__
    if isinstance(value, list | tuple | dict):
        items = value.items() if isinstance(value, dict) else value
        return [show(item, depth) for item in items]
    return re.sub(r"0x\w+", "", repr(value)) if isinstance(value, int | str) else type(value).__name__


def observe(files, test):
    result = {"trace": [], "failed": False, "ran": {}}

    def log(compute):
        try:
            result["trace"].append(show(compute()))
        except Exception as error:
            result["trace"].append(type(error).__name__)

    def note(frame, event, _):
        code = frame.f_code
        if event == "call" and code.co_filename in files:
            result["ran"][code.co_filename].append([code.co_firstlineno, code.co_name])
            if len(result["ran"][code.co_filename]) > 200:
                raise RecursionError

    def note_function(kind, code):
        result["ran"][code.co_filename].append([code.co_firstlineno, code.co_name, kind])

    WATCHER.note_function, Installed.known = note_function, ()
    builtins.log, known = log, set(sys.modules)
    sys.meta_path.insert(0, Files(files, result["ran"]))
    sys.setprofile(note)
    try:
        importlib.import_module(test.removesuffix(".py").replace("/", "."))
    except Exception:
        result["failed"] = True
    result["failed"] |= sys.getprofile() is None  # It recursed without end, so the record is not whole.
    sys.setprofile(None)
    del sys.meta_path[0]
    for name in set(sys.modules) - known:
        del sys.modules[name]
    return result


if __name__ == "__main__":
    importlib.import_module("dataclasses")  # Once, and not for each program.
    Descriptions(WATCHER).start()
    for offered in (Installed, Meta, register, describe, typing.get_type_hints):
        setattr(builtins, offered.__name__, offered)
    json.dump([observe(**run) for run in json.load(sys.stdin)], sys.stdout)
