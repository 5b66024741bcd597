"""Seeded edits that are likely to break a test."""

import hashlib
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from random import Random

import tree_sitter
import tree_sitter_javascript
import tree_sitter_python
import tree_sitter_typescript

from benchmarks.replay.subjects import Subject
from truegreen.config.globs import matching

_GRAMMARS = {
    ".js": tree_sitter_javascript.language,
    ".ts": tree_sitter_typescript.language_typescript,
    ".py": tree_sitter_python.language,
}
_FUNCTIONS = {"function_declaration", "function_expression", "arrow_function", "method_definition"}
_FUNCTIONS |= {"function_definition"}
_NOT_VALUES = re.compile(r"import|type|interface|decorator|subscript")
_NOT_DATA = (b"require(", b"t.TypeVar(")
# The order in which kinds take turns, so that even a few edits have one of each.
_TURNS = ("function", "constant", "deletion", "fixture", "function", "new file", "config", "rename")
_TURNS += ("function", "function", "constant", "function")


@dataclass(frozen=True)
class Edit:
    kind: str
    where: str
    # Each path's new text, or None to remove it.
    files: dict[str, str | None]

    @property
    def id(self) -> str:
        return hashlib.sha256(json.dumps(self.files).encode()).hexdigest()[:16]

    def apply(self, folder: Path) -> None:
        for path, text in self.files.items():
            if text is None:
                (folder / path).unlink()
            else:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_text(text)


class Editor:
    """Reads the package once, so that its edits do not depend on what is done to the folder later."""

    def __init__(self, subject: Subject, folder: Path, seed: int) -> None:
        tracked = subprocess.check_output(["git", "ls-files"], cwd=folder, text=True).splitlines()
        self._subject = subject
        self._random = Random(f"{subject.name} {seed}")
        self._sources = matching(subject.sources, tracked)
        paths = [*self._sources, *subject.helpers, *(path for path, _, _ in subject.config_edits)]
        self._texts = {path: (folder / path).read_bytes() for path in paths}
        self._trees = {path: _parse(path, self._texts[path]) for path in (*self._sources, *subject.helpers)}

    def edits(self, kinds: tuple[str, ...] = _TURNS) -> Iterator[Edit]:
        """Without end, and without repeats. A kind that has run out loses its turn."""
        makers: dict[str, Callable[[], tuple[str, dict[str, str | None]]]] = {
            "function": lambda: self._break_function(self._sources),
            "harmless": lambda: self._edit_body(*self._pick_body(self._sources), "id(0)", "Date.now();"),
            "constant": self._change_constant,
            "deletion": lambda: ((path := self._random.choice(self._sources)), {path: None}),
            "rename": self._rename,
            "fixture": self._break_fixture,
            "config": self._break_config,
            "new file": self._add_file,
        }
        seen = set()
        for turn in count():
            edit = Edit(kind := kinds[turn % len(kinds)], *makers[kind]())
            if edit.id not in seen:
                seen.add(edit.id)
                yield edit

    def _break_function(self, paths: list[str]) -> tuple[str, dict[str, str | None]]:
        """Throw or return at the start of its body."""
        path, body = self._pick_body(paths)
        if self._random.random() < 0.6:
            return self._edit_body(
                path, body, "raise RuntimeError('edited')", 'if (Date.now()) throw new Error("edited");'
            )
        return self._edit_body(path, body, "return None", "if (Date.now()) return undefined;")

    def _pick_body(self, paths: list[str]) -> tuple[str, tree_sitter.Node]:
        return self._random.choice([(path, body) for path in paths for body in _bodies(self._trees[path].root_node)])

    def _edit_body(
        self, path: str, body: tree_sitter.Node, python: str, script: str
    ) -> tuple[str, dict[str, str | None]]:
        if not path.endswith(".py"):
            return self._splice(path, body.start_byte + 1, body.start_byte + 1, f" {script}")
        statements = [node for node in body.named_children if node.type != "comment"]
        first = statements[statements[0].children[0].type == "string" and len(statements) > 1]
        return self._splice(path, first.start_byte, first.start_byte, f"{python}\n{' ' * first.start_point.column}")

    def _change_constant(self) -> tuple[str, dict[str, str | None]]:
        """A string or a number outside every function."""
        values = [(path, node) for path in self._sources for node in _constants(self._trees[path].root_node)]
        path, node = self._random.choice(values)
        text = node.text.decode()
        changed = f"({text} + 7)" if node.type in ("number", "integer") else f"{text[0]}edited{text[0]}"
        return self._splice(path, node.start_byte, node.end_byte, changed)

    def _rename(self) -> tuple[str, dict[str, str | None]]:
        path = self._random.choice(self._sources)
        return path, {path: None, str(Path(path).with_stem("renamed")): self._texts[path].decode()}

    def _break_fixture(self) -> tuple[str, dict[str, str | None]]:
        folder = self._subject.folder
        if self._random.random() < 0.4:
            return self._break_function(list(self._subject.helpers))
        path, text = self._random.choice([("golden.txt", "lead\n"), ("golden.txt", None), ("cases/one.txt", None)])
        return f"{folder}/{path}", {f"{folder}/{path}": text}

    def _break_config(self) -> tuple[str, dict[str, str | None]]:
        path, old, new = self._random.choice(self._subject.config_edits)
        return path, {path: self._texts[path].decode().replace(old, new, 1)}

    def _add_file(self) -> tuple[str, dict[str, str | None]]:
        """One that a folder scan finds, or an empty module that takes the place of another."""
        source = Path(self._random.choice(self._sources))
        shadows = {".py": source.with_suffix("") / "__init__.py", ".ts": source.with_suffix(".js")}
        shadow = shadows.get(source.suffix, source.parent.with_suffix(".js") if source.stem == "index" else None)
        path = str(shadow) if shadow and self._random.random() < 0.8 else f"{self._subject.folder}/cases/two.txt"
        return path, {path: "\n"}

    def _splice(self, path: str, start: int, end: int, new: str) -> tuple[str, dict[str, str | None]]:
        text = self._texts[path]
        line = text.count(b"\n", 0, start) + 1
        return f"{path}:{line}", {path: (text[:start] + new.encode() + text[end:]).decode()}


def _parse(path: str, text: bytes) -> tree_sitter.Tree:
    return tree_sitter.Parser(tree_sitter.Language(_GRAMMARS[Path(path).suffix]())).parse(text)


def _bodies(node: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    body = node.child_by_field_name("body") if node.type in _FUNCTIONS else None
    on_its_own_line = body and (body.type == "statement_block" or body.start_point.row > node.start_point.row)
    if body and body.type in ("statement_block", "block") and on_its_own_line and not body.text.endswith(b"..."):
        yield body
    for child in node.named_children:
        yield from _bodies(child)


def _constants(node: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    for child in node.named_children:
        if child.type in ("string", "number", "integer"):
            if node.type not in ("expression_statement", "export_statement") and child.text[:1] in b"'\"0123456789":
                yield child
        elif not (child.type in _FUNCTIONS or _NOT_VALUES.search(child.type) or child.text.startswith(_NOT_DATA)):
            yield from _constants(child)
