"""Whether changed imports of Python still have the same code take effect, in the same order.

An import also binds a name, which `python_names` follows, and it may fail. A witness shows that it
does not, so it must succeed or fail alike for every test.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

from truegreen.model.graph import EdgeKind
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.plan.reuse.context import ProjectContext
from truegreen.syntax.fingerprint import ONLY_FOR_TYPES, Request

# To load one of these does nothing that a program can see, short of looking at `sys.modules`.
_QUIET_MODULES = frozenset(
    """
    abc argparse array ast base64 binascii bisect calendar codecs collections.abc contextlib
    contextvars copy csv dataclasses datetime decimal difflib enum errno fnmatch fractions functools
    glob hashlib heapq hmac inspect io ipaddress itertools keyword math numbers operator os os.path
    pathlib pprint queue random re secrets shlex shutil statistics string struct sys tempfile
    textwrap threading time traceback types typing unicodedata urllib.parse uuid warnings weakref
    """.split()
)
# The same, but a name that is taken from one may be a submodule, which others can then reach.
_QUIET_PACKAGES = frozenset(("asyncio", "collections", "html", "json", "logging"))


class PythonImports:
    """Judges imports by the tree under test. A module that differs is judged in its own right."""

    def __init__(self, context: ProjectContext) -> None:
        self._context = context

    def is_same(self, path: str, old: Sequence[Request], new: Sequence[Request]) -> bool:
        """Whether the two lists of a module's imports differ only in ones that do nothing."""
        added = set(new) - set(old)
        removed = set(old) - set(new)
        # Those that load nothing of note, and those that load their source and no more.
        quiet = {request for request in added if self._is_quiet(request.specifier)}
        quiet |= {request for request in removed if self._is_not_missed(request, new)}
        plain = set()
        for request in (added | removed) - quiet:
            if self._takes_plain_name(path, request, is_new=request in added):
                plain.add(request)
        return list(_effects(old, quiet, plain)) == list(_effects(new, quiet, plain))

    def _is_not_missed(self, removed: Request, left: Sequence[Request]) -> bool:
        """Other code may lean on a submodule that the last import of a module brought in."""
        if removed.specifier == ONLY_FOR_TYPES:
            return True
        if removed.specifier in _QUIET_PACKAGES or not self._is_quiet(removed.specifier):
            return False
        sources = {(request.specifier, request.place) for request in left}
        return (removed.specifier, removed.place) in sources

    def _is_quiet(self, specifier: str) -> bool:
        if specifier == ONLY_FOR_TYPES:
            return True
        is_standard = specifier in _QUIET_MODULES or specifier in _QUIET_PACKAGES
        return is_standard and specifier.partition(".")[0] not in self._modules_by_name

    def _takes_plain_name(self, importer: str, request: Request, *, is_new: bool) -> bool:
        """Whether it takes a variable from a module of the tree, which surely has it by then."""
        sources = self._sources(importer, request.specifier)
        if not request.name or not sources:
            return False
        for source in sources:
            module = self._context.fingerprints.get(source, self._context.blobs[source])
            if module is None or "__getattr__" in module.top.mentions.split():
                return False
            if not is_new and basename(source) != "__init__.py":
                continue
            # If the name is missing, the import fails, or loads a package's submodule.
            if request.name not in (module.defined or ()):
                return False
            if self._may_be_under_way(source, importer):
                return False
        return True

    def _sources(self, importer: str, specifier: str) -> list[str]:
        """The files that the importer imports, and that could answer to this specifier."""
        name = specifier.rpartition(".")[2]
        if not name:  # It is only dots.
            folder = importer
            for _ in specifier:
                folder = parent(folder)
            name = basename(folder)
        ending = "/".join(["", *filter(None, specifier.split("."))])
        return [
            path
            for path in self._modules_by_name.get(name, ())
            if f"/{_module_path(path)}".endswith(ending.rstrip("/"))
            and (importer, EdgeKind.RUNTIME) in self._context.scope.direct_users(path)
        ]

    def _may_be_under_way(self, source: str, importer: str) -> bool:
        """Whether loading `source` can start the importer. Its packages have started before it."""
        packages = {child(folder, "__init__.py") for folder in ancestors(parent(source))}
        return self._context.scope.may_load_without(source, importer, packages - {source})

    @cached_property
    def _modules_by_name(self) -> dict[str, list[str]]:
        """The tree's Python files, by the last part of their module's name."""
        found: dict[str, list[str]] = {}
        for path in self._context.blobs:
            if path.endswith(".py"):
                found.setdefault(basename(_module_path(path)), []).append(path)
        return found


def _module_path(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__")


def _effects(
    requests: Sequence[Request], quiet: set[Request], plain: set[Request]
) -> Iterator[object]:
    """What the imports do, in order. Only the first that names a module can start it."""
    started = set()
    for request in requests:
        if request in quiet:
            continue
        if request.specifier not in started:
            started.add(request.specifier)
            yield request.specifier, request.place
        if request not in plain:
            yield request
