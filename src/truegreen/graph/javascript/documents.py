"""Reads the JSON files that steer resolution, and takes values from them whatever their shape."""

import re
from collections.abc import Mapping
from functools import cached_property

from truegreen.graph.files import Files
from truegreen.model.texts import text_of
from truegreen.syntax.jsonc import parse_jsonc

Table = Mapping[str, object]
_WELL_KNOWN = re.compile(r"(?:^|/)(?:package|deno|import_map|[tj]sconfig[^/]*)\.jsonc?$")
_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')


def table(value: object) -> Table:
    """The value if it is an object, and else an empty one."""
    if isinstance(value, dict):
        return value
    return {}


def texts(value: object) -> list[str]:
    """The strings of a list, or a lone string as a list."""
    if isinstance(value, str):
        return [value]
    if isinstance(value, list):
        return [item for item in value if isinstance(item, str)]
    return []


class Documents:
    """The JSON files of a tree, by path.

    One that is absent is empty. One that is malformed is listed in `broken` once it has been read.
    """

    def __init__(self, files: Files) -> None:
        self._files = files
        self.broken: set[str] = set()

    @cached_property
    def well_known(self) -> list[str]:
        """The manifests and compiler configs. They are all read at once."""
        paths = (path for path in self._files.blobs if path.endswith((".json", ".jsonc")))
        return list(filter(_WELL_KNOWN.search, paths))

    def malformed(self) -> set[str]:
        """The well-known files that are broken."""
        return self._parsed.keys() & self.broken & set(self.well_known)

    def __getitem__(self, path: str) -> Table:
        if path not in self._parsed:
            self._parsed[path] = self._read([path]).get(path, {})
        return self._parsed[path]

    @cached_property
    def _parsed(self) -> dict[str, Table]:
        return self._read(self.well_known)

    def _read(self, paths: list[str]) -> dict[str, Table]:
        return {path: self._parse(path, content) for path, content in self._files.read(paths)}

    def _parse(self, path: str, content: bytes) -> Table:
        try:
            document = parse_jsonc(text_of(content).strip().encode() or b"{}")
        except ValueError:
            document = None
        if isinstance(document, dict):
            return document

        self.broken.add(path)
        # Keep its name, so that imports of a broken package don't pass for installed ones.
        if name := _NAME.search(content):
            return {"name": name[1].decode(errors="replace")}
        return {}
