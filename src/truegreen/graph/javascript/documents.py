"""Reads the JSON files that steer resolution, and takes values from them whatever their shape."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from truegreen.graph.files import Files
from truegreen.model.texts import text_of
from truegreen.syntax.jsonc import parse_jsonc

Table = Mapping[str, object]
_WELL_KNOWN = re.compile(r"(?:^|/)(?:package|deno|import_map|[tj]sconfig[^/]*)\.jsonc?$")
_NAME = re.compile(rb'"name"\s*:\s*"([^"]+)"')


def table(value: object) -> Table:
    return value if isinstance(value, dict) else {}


def texts(value: object) -> list[str]:
    """The strings of a list, or a lone string as a list."""
    return [
        item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
    ]


class Documents:
    """A file that is absent is empty. One that is malformed is listed in `broken`."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self.broken: set[str] = set()

    @cached_property
    def well_known(self) -> list[str]:
        """The manifests and compiler configs."""
        paths = (path for path in self._files.blobs if path.endswith((".json", ".jsonc")))
        return list(filter(_WELL_KNOWN.search, paths))

    def __getitem__(self, path: str) -> Table:
        if path not in self._parsed:
            found = [self._parse(*read) for read in self._files.read([path])]
            self._parsed[path] = found[0] if found else {}
        return self._parsed[path]

    @cached_property
    def _parsed(self) -> dict[str, Table]:
        return {
            path: self._parse(path, content) for path, content in self._files.read(self.well_known)
        }

    def _parse(self, path: str, content: bytes) -> Table:
        with suppress(ValueError):
            if isinstance(
                document := parse_jsonc(text_of(content).strip().encode() or b"{}"), dict
            ):
                return document
        self.broken.add(path)
        name = _NAME.search(
            content
        )  # So that imports of a broken package don't pass for installed ones.
        return {"name": name[1].decode(errors="replace")} if name else {}
