"""JavaScript and TypeScript as a `Language`."""

from collections.abc import Collection

from truegreen.syntax import cases, extract, fingerprinting, functions, inline_tests
from truegreen.syntax.dialects import Dialect
from truegreen.syntax.facts import Facts
from truegreen.syntax.fingerprint import Fingerprint

_PATHS = {
    None: "a",
    Dialect.JAVASCRIPT: "a.js",
    Dialect.TYPESCRIPT: "a.ts",
    Dialect.TSX: "a.tsx",
    Dialect.COMPONENT: "a.vue",
    Dialect.STYLE: "a.css",
    Dialect.PYTHON: "a.py",
}


class JavaScript:
    def __init__(self, dialect: Dialect | None) -> None:
        self.dialect = dialect or Dialect.JAVASCRIPT
        self.path = _PATHS[dialect]

    def facts(self, content: bytes, *, is_package: bool = False) -> Facts:
        return extract.extract_facts(content, self.dialect, is_package=is_package)

    def fingerprint(self, content: bytes) -> Fingerprint | None:
        return fingerprinting.fingerprint_of(self.path, content)

    def function_spans(self, content: bytes) -> tuple[functions.FunctionSpan, ...] | None:
        return functions.function_spans(self.path, content)

    def case_titles(self, content: bytes, lines: Collection[int]) -> set[str]:
        return cases.titles_at(self.path, content, lines)

    def inline_test_lines(self, content: bytes) -> set[int]:
        return inline_tests.lines_of_tests(self.path, content)

    def may_offer_code(self, content: bytes) -> bool:
        return inline_tests.may_offer_code(self.path, content)


class Svelte(JavaScript):
    def __init__(self) -> None:
        super().__init__(Dialect.COMPONENT)
        self.path = "a.svelte"
