"""Runs each test of each version as real modules, and prints what it logged and which functions it ran."""

import builtins
import importlib
import json
import sys
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType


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
    if isinstance(value, ModuleType):
        names = sorted(name for name in vars(value) if depth < 2 and not name.startswith("__"))
        return [(name, show(getattr(value, name), depth + 1)) for name in names]
    if isinstance(value, FunctionType | type):
        return f"{value.__name__}{getattr(value, '__defaults__', '')}"
    return repr(value) if isinstance(value, int | list) else type(value).__name__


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
    json.dump([observe(**run) for run in json.load(sys.stdin)], sys.stdout)
