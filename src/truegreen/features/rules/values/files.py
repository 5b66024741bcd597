"""Reads a file of any supported kind as one value."""

from truegreen.config.toml import parse_toml
from truegreen.features.rules.values.data import Place, Unknown, from_document
from truegreen.features.rules.values.importers import importers_of
from truegreen.features.rules.values.program import Evaluation
from truegreen.graph.code import on_demand
from truegreen.graph.code.files import script_dialect
from truegreen.graph.code.parsed import program_of
from truegreen.graph.code.sources import Sources
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of
from truegreen.syntax.jsonc import parse_jsonc

_LARGEST_DOCUMENT = 16 * 2**20
_UNSUPPORTED = "values are read from JS, TS, Vue, Svelte, Python, shell, JSON, JSONC, YAML and TOML"


class ValueFiles:
    """Evaluates each file once, so that a mutation in one shows in all that share the value."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        # By the path, and by whether it is the value that an importer gets.
        self._values: dict[tuple[str, bool], object] = {}
        self._evaluations: dict[str, Evaluation] = {}
        # The files read since `apply_importers` last ran, and all that it has dealt with.
        self._newly_read: dict[str, None] = {}
        self._checked: set[str] = set()

    def is_shell(self, path: str) -> bool:
        """Whether all of a file's values are text."""
        return script_dialect(path, self.sources.text(path)) is Dialect.SHELL

    def value(self, path: str, *, as_imported: bool = False) -> object:
        """A document, or a program's variables and exports. An importer gets only the exports."""
        self._newly_read[path] = None
        key = (path, as_imported or path.endswith(".py"))
        if key not in self._values:
            self._values[key] = Unknown("it is imported in a circle", Place(path))
            self._values[key] = self._read(path, as_imported)
        return self._values[key]

    def imported(self, specifier: str, importer: str) -> object | None:
        """A module's value, if it is one file of the tree."""
        candidates = self.sources.imports.linker.module(specifier, importer)
        files = [path for path in candidates if path not in self.sources.tree.links]
        if len(files) != 1:
            return None
        return self.value(files[0], as_imported=True)

    def evaluation(self, path: str) -> Evaluation | None:
        """The evaluation of a file, once that has finished."""
        return self._evaluations.get(path)

    def apply_importers(self) -> None:
        """Make unknown whatever other files may mutate in the modules that have been read."""
        unchecked = [path for path in self._newly_read if path not in self._checked]
        modules = list(filter(self.sources.has_outline, unchecked))
        self._checked.update(modules)
        importers = importers_of(self.sources, modules)
        self.sources.read(importers)
        for path, specifiers in importers.items():
            if path in self._evaluations:
                self._evaluations[path].mutate_imports(specifiers)
            elif dialect := dialect_of(path):
                program = program_of(self.sources.content(path), dialect, self.sources.cache)
                Evaluation(program.body, path, dialect, self).mutate_imports(specifiers)
        self._newly_read.clear()
        for module in modules:  # What a selector gets is a copy, which is now out of date.
            self._values.pop((module, False), None)

    def _read(self, path: str, as_imported: bool) -> object:
        dialect = script_dialect(path, self.sources.text(path))
        if dialect is None:
            return self._read_document(path)
        program = program_of(self.sources.content(path), dialect, self.sources.cache)
        if program.problem:
            return Unknown(f"the file {program.problem}", Place(path, program.problem_line))
        if path not in self._evaluations:
            evaluation = Evaluation(program.body, path, dialect, self)
            evaluation.run()
            self._evaluations[path] = evaluation
        if as_imported:
            return self._evaluations[path].exported()
        return self._evaluations[path].everything()

    def _read_document(self, path: str) -> object:
        place = Place(path)
        if problem := self.sources.encoding_problem(path):
            return Unknown(f"the file {problem}", place)
        try:
            return from_document(_parse_document(path, self.sources.text(path)), place)
        except ValueError as error:
            return Unknown(" ".join(str(error).split()), place)


def _parse_document(path: str, text: str) -> object:
    """Raises ValueError."""
    if len(text) > _LARGEST_DOCUMENT:
        raise ValueError(f"the file is over {_LARGEST_DOCUMENT >> 20} MiB")
    extension = extension_of(path).lower()
    if extension == "toml":
        return parse_toml(text)
    if extension in ("yaml", "yml"):
        return on_demand.parse_yaml(text)
    if extension in ("json", "jsonc", "webmanifest") or text.lstrip().startswith("{"):
        return parse_jsonc(text.encode())
    raise ValueError(_UNSUPPORTED)
