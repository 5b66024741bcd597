"""Reads a file of any supported kind as one value."""

from truegreen.config.toml import parse_toml
from truegreen.features.rules.values.data import Place, Unknown, from_data
from truegreen.features.rules.values.outsiders import outsiders_of
from truegreen.features.rules.values.program import Evaluation
from truegreen.graph.code.parsed import program_of
from truegreen.graph.code.sources import Sources, code_language
from truegreen.syntax.dialects import Dialect, dialect_of, extension_of

_LARGEST_DOCUMENT = 16 * 2**20


class ValueFiles:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._values: dict[tuple[str, bool], object] = {}
        self._programs: dict[str, Evaluation] = {}
        # The programs that were asked for before outsiders were, and those whose outsiders have had their say.
        self._asked: dict[str, None] = {}
        self._admitted: set[str] = set()

    def is_shell(self, path: str) -> bool:
        return code_language(path, self.sources.text(path)) is Dialect.SHELL

    def value(self, path: str, *, as_imported: bool = False) -> object:
        """A document, or a program's variables and exports. Whoever imports a module gets only the exports."""
        self._asked[path] = None
        key = (path, as_imported or path.endswith(".py"))
        if key not in self._values:
            self._values[key] = Unknown("it is imported in a circle", Place(path))
            self._values[key] = self._read(path, as_imported)
        return self._values[key]

    def imported(self, specifier: str, importer: str) -> object | None:
        """The module's value, if it is one file of the tree."""
        found = self.sources.imports.linker.module(specifier, importer)
        files = [path for path in found if path not in self.sources.tree.links]
        return self.value(files[0], as_imported=True) if len(files) == 1 else None

    def evaluation(self, path: str) -> Evaluation | None:
        return self._programs.get(path)

    def admit_outsiders(self) -> None:
        """Make unknown whatever other files may change in the programs that have been read."""
        modules = [
            path
            for path in self._asked
            if path not in self._admitted and self.sources.has_outline(path)
        ]
        self._admitted.update(modules)
        outsiders = outsiders_of(self.sources, modules)
        self.sources.read(outsiders)
        for path, specifiers in outsiders.items():
            if path in self._programs:
                self._programs[path].change_imports(specifiers, has_run=True)
            elif language := dialect_of(path):
                program = program_of(self.sources.content(path), language, self.sources.cache)
                Evaluation(program.body, path, language, self).change_imports(
                    specifiers, has_run=False
                )
        self._asked.clear()
        for module in modules:
            self._values.pop((module, False), None)

    def _read(self, path: str, as_imported: bool) -> object:
        text, place = self.sources.text(path), Place(path)
        language = code_language(path, text)
        if language is None:
            if problem := self.sources.misread(path):
                return Unknown(f"the file {problem}", place)
            try:
                return from_data(_parse_document(path, text), place)
            except ValueError as error:
                return Unknown(" ".join(str(error).split()), place)
        program = program_of(self.sources.content(path), language, self.sources.cache)
        if program.problem:
            return Unknown(f"the file {program.problem}", Place(path, program.problem_line))
        if path not in self._programs:
            self._programs[path] = Evaluation(program.body, path, language, self).run()
        return self._programs[path].exported() if as_imported else self._programs[path].everything()


def _parse_document(path: str, text: str) -> object:
    """Raises ValueError."""
    if len(text) > _LARGEST_DOCUMENT:
        raise ValueError(f"the file is over {_LARGEST_DOCUMENT >> 20} MiB")
    extension = extension_of(path).lower()
    if extension == "toml":
        return parse_toml(text)
    if extension in ("yaml", "yml"):
        from truegreen.syntax.yaml import parse_yaml

        return parse_yaml(text)
    if extension in ("json", "jsonc", "webmanifest") or text.lstrip().startswith("{"):
        from truegreen.syntax.jsonc import parse_jsonc

        return parse_jsonc(text.encode())
    raise ValueError(
        "values are read from JS, TS, Vue, Svelte, Python, shell, JSON, JSONC, YAML and TOML"
    )
