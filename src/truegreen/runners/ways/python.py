"""What the probe for Python claims to see, and the parts of a canary that runs in Python.

The code of a way has `sys`, `os`, `subprocess` and `Path` at hand.
"""

from truegreen.runners.ways.canary import Canary
from truegreen.runners.ways.way import Needs, Place, Shows, Way, escapes, writes

OPEN_TEST = """\
import os, subprocess, sys
from pathlib import Path

def test_canary():
"""

_DATA = '"HERE/data.txt"'
_MODULE = {
    "HERE/module.py": "".join(
        f"def {name}():\n    return {name!r}\n" for name in ("idle", "used", "spare")
    )
}
_READER = {"HERE/child.py": f"open({_DATA}).close()\n"}
_NESTED = {"HERE/inner/data.txt": "data\n"}
_CHILD = '[sys.executable, "HERE/child.py"]'


def _lists(about: str, code: str) -> Way:
    return Way(about, code, Shows.LISTED, "HERE")


def _lists_within(about: str, code: str) -> Way:
    return Way(about, code, Shows.LISTED, "HERE/inner", _NESTED)


def _misses(about: str, code: str) -> Way:
    return Way(about, code, Shows.PROBED, "HERE/missing.py")


def _imports(about: str, code: str, shows: Shows) -> Way:
    return Way(about, code, shows, "HERE/module.py", _MODULE)


def _expects_line(about: str, statement: str, call: str = "HERE.module.used()") -> Way:
    """A line number counts only for a test that holds it."""
    files = {
        "HERE/module.py": f"import inspect, logging, warnings\n\n\ndef used():\n    {statement}\n"
    }
    code = f'import HERE.module\n{call}\nexpected = "module.py:5"'
    return Way(f"a line number in {about}", code, path="HERE/module.py", files=files)


def _starts(about: str, code: str, *, needs: Needs | None = Needs.BARE_RUNTIME) -> Way:
    return Way(f"what a child of {about} reads", code, files=_READER, needs=needs)


_READS = (
    Way("open", f"open({_DATA}).close()"),
    Way("os.open", f"os.close(os.open({_DATA}, os.O_RDONLY))"),
    Way("Path.read_bytes", f"Path({_DATA}).read_bytes()"),
    Way("shutil.copy", f'import shutil; shutil.copy({_DATA}, "HERE/made")'),
    Way("shutil.copytree", 'import shutil; shutil.copytree("HERE", "HERE-copy")'),
    Way("a size from os.stat", f"os.stat({_DATA}).st_size"),
    Way("a size from os.path.getsize", f"os.path.getsize({_DATA})"),
    Way("a size from Path.stat", f"Path({_DATA}).stat().st_size"),
    Way("a size from os.scandir", '[entry.stat().st_size for entry in os.scandir("HERE")]'),
    Way(
        "what a thread reads",
        f"import threading; thread = threading.Thread(target=Path({_DATA}).read_bytes); "
        "thread.start(); thread.join()",
    ),
)
_LISTINGS = (
    _lists("os.listdir", 'os.listdir("HERE")'),
    _lists("os.scandir", 'list(os.scandir("HERE"))'),
    _lists("Path.iterdir", 'list(Path("HERE").iterdir())'),
    _lists_within("os.walk", 'list(os.walk("HERE"))'),
    _lists_within("Path.rglob", 'list(Path("HERE").rglob("*.txt"))'),
    _lists_within("glob", 'import glob; glob.glob("HERE/**/*.txt", recursive=True)'),
)
_LOOKUPS = (
    _misses("os.path.exists", 'os.path.exists("HERE/missing.py")'),
    _misses("os.path.isfile", 'os.path.isfile("HERE/missing.py")'),
    _misses("os.path.lexists", 'os.path.lexists("HERE/missing.py")'),
    _misses("os.access", 'os.access("HERE/missing.py", os.R_OK)'),
    _misses("Path.exists", 'Path("HERE/missing.py").exists()'),
    _misses("Path.is_dir", 'Path("HERE/missing.py").is_dir()'),
    _misses("a failed import", 'import importlib.util; importlib.util.find_spec("HERE.missing")'),
    Way(
        "a package that is missed",
        'import importlib.util; importlib.util.find_spec("HERE_missing")',
        Shows.PACKAGE,
        "HERE_missing",
    ),
    Way(
        "a distribution that is missed",
        'import importlib.metadata; list(importlib.metadata.distributions(name="HERE_missing"))',
        Shows.PACKAGE,
        "HERE_missing.dist-info",
    ),
)
_WRITES = (
    writes("open for writing", 'open("HERE/made", "w").close()'),
    writes("os.mkdir", 'os.mkdir("HERE/made")'),
    writes("the target of a rename", f'os.rename({_DATA}, "HERE/made")'),
    Way("os.unlink", f"os.unlink({_DATA})", Shows.WRITTEN),
)
_MODULES = (
    _imports("import", "import HERE.module", Shows.LOADED),
    _imports("runpy", 'import runpy; runpy.run_path("HERE/module.py")', Shows.LOADED),
    _imports("a call", "import HERE.module; HERE.module.used()", Shows.RAN),
    _imports(
        "inspect.getsource",
        "import inspect, HERE.module; inspect.getsource(HERE.module)",
        Shows.READ,
    ),
    _imports(
        "a function's text",
        "import inspect, HERE.module; inspect.getsource(HERE.module.used)",
        Shows.QUOTED,
    ),
    *(
        _imports(
            f"a function's {name}", f"import HERE.module; HERE.module.used.{name}", Shows.DESCRIBED
        )
        for name in ("__doc__", "__annotations__", "__defaults__", "__kwdefaults__")
    ),
    _imports(
        "a wrapper's docstring",
        "import functools, HERE.module; functools.wraps(HERE.module.used)(lambda: 0).__doc__",
        Shows.DESCRIBED,
    ),
    _imports(
        "a look at a function's code", "import HERE.module; HERE.module.used.__code__", Shows.RAN
    ),
    _imports(
        "an import by name",
        'import importlib; importlib.import_module("HERE.module")',
        Shows.EXPOSED,
    ),
    _imports(
        "a name in a pickle",
        'import pickle; pickle.loads(b"cHERE.module\\nused\\n.")',
        Shows.EXPOSED,
    ),
)
_LINES = (
    _expects_line("a log record", 'logging.getLogger("canary").warning("")'),
    _expects_line(
        "a warning",
        'warnings.simplefilter("always"); warnings.warn("")',
        "import warnings\nwith warnings.catch_warnings(record=True):\n    HERE.module.used()",
    ),
    _expects_line("a frame", "inspect.currentframe()"),
)
_CHILDREN = (
    _starts("subprocess", f"subprocess.run({_CHILD}, check=True)", needs=None),
    _starts(
        "subprocess with posix_spawn", f"subprocess.run({_CHILD}, check=True, close_fds=False)"
    ),
    _starts(
        "os.posix_spawn", f"os.waitpid(os.posix_spawn(sys.executable, {_CHILD}, os.environ), 0)"
    ),
    Way(
        "what a fork reads",
        f"child = os.fork()\nif child == 0:\n    open({_DATA}).close()\n"
        "    os._exit(0)\nos.waitpid(child, 0)",
    ),
    Way(
        "what a process of multiprocessing reads",
        "import multiprocessing\n"
        f'process = multiprocessing.get_context("spawn").Process(target=Path({_DATA}).read_bytes)\n'
        "process.start(); process.join()",
        needs=Needs.BARE_RUNTIME,
    ),
    escapes("another program", f'subprocess.run(["cat", {_DATA}], check=True)', needs=None),
    escapes("a shell", 'subprocess.run("true && cat HERE/data.txt", shell=True, check=True)'),
    escapes("os.system", 'os.system("cat HERE/data.txt")'),
    Way(
        "a subinterpreter",
        "import _interpreters; "
        f"_interpreters.exec(_interpreters.create(), 'open({_DATA}).close()')",
        since=(3, 13),
        needs=Needs.BARE_RUNTIME,
        escapes=True,
    ),
    Way(
        "sqlite3",
        'try:\n    import sqlite3\nexcept ImportError:\n    open("HERE/data.db").close()\n'
        'else:\n    sqlite3.connect("HERE/data.db").close()',
        path="HERE/data.db",
        files={"HERE/data.db": ""},
        needs=Needs.BARE_RUNTIME,
        escapes=True,
    ),
)

WAYS = (*_READS, *_LISTINGS, *_LOOKUPS, *_WRITES, *_MODULES, *_LINES, *_CHILDREN)

PLACES = (
    Place("a test", 'import runpy; runpy.run_path(os.path.abspath("SOURCE"))', "py"),
    Place(
        "a child", 'subprocess.run([sys.executable, os.path.abspath("SOURCE")], check=True)', "py"
    ),
)

BARE = Canary(
    configs={},
    file_name="test_{}.py",
    head=OPEN_TEST,
    tail='\nif __name__ == "__main__":\n    test_canary()\n',
    ways=WAYS,
    places=PLACES,
    offers=tuple(Needs),
)
