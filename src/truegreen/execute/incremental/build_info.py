"""TypeScript's `.tsbuildinfo`, as versions from 5.6 on write it. Files count from 1 in it."""

import hashlib
from collections.abc import Collection, Iterable
from typing import Any

import msgspec

from truegreen.model.chains import Chains, reverse
from truegreen.model.texts import text_of

# A state that has one of these holds errors, or work that was left undone.
_UNFINISHED = (
    "errors",
    "semanticErrors",
    "checkPending",
    "changeFileSet",
    "semanticDiagnosticsPerFile",
    "emitDiagnosticsPerFile",
)


class BuildInfo:
    """The state after a check with no errors. Raises `ValueError` for any other."""

    def __init__(self, content: bytes) -> None:
        try:
            self._document: dict[str, Any] = msgspec.json.decode(content, type=dict)
            self.names: list[str] = self._document["fileNames"]
            self._infos = dict(zip(self.names, self._document["fileInfos"], strict=True))
            self.references = self._read_references()
        except (msgspec.DecodeError, LookupError, TypeError) as error:
            raise ValueError("its form is not known") from error
        if any(key in self._document for key in _UNFINISHED):
            raise ValueError("its check was not clean")
        if "outFile" in self._document.get("options", {}):
            raise ValueError("it is that of a bundle")

    def version_of(self, name: str) -> str:
        """The compiler's digest of a file's text."""
        info = self._infos[name]
        return str(info if isinstance(info, str) else info["version"])

    def with_users(self, names: Iterable[str]) -> set[str]:
        """These files, and all that import them, directly or not."""
        return set(Chains(names, reverse(self.references)))

    def accept_text(self, name: str, before: bytes, after: bytes) -> None:
        """Keep the compiler from following an edit to the file's users.

        If it has a digest of another kind, it sees the edit and follows it.
        """
        if self.version_of(name) != _digest(before):
            return
        info = self._infos[name]
        if isinstance(info, str):
            self._infos[name] = _digest(after)
        else:
            self._infos[name] = info | {"version": _digest(after)}

    def to_check(self, names: Collection[str]) -> bytes:
        """The state in which these files have yet to be checked, and no output has been written."""
        numbers = {name: number for number, name in enumerate(self.names, start=1)}
        unchecked = sorted(numbers[name] for name in names)
        sources = [numbers[name] for name in self.names if ".d." not in name.rpartition("/")[2]]
        # A bare number stands for every kind of output, and for the errors of declarations.
        pending: dict[int, Any] = {number: number for number in sources}
        for entry in self._document.get("affectedFilesPendingEmit", ()):
            if isinstance(entry, list) and entry[0] not in unchecked:
                pending[entry[0]] = entry
        document = self._document | {
            "fileInfos": list(self._infos.values()),
            "semanticDiagnosticsPerFile": unchecked,
            "affectedFilesPendingEmit": list(pending.values()),
            # Without this, `--build` goes by the times of files, and may open none.
            "errors": True,
        }
        if self._document.get("options", {}).get("composite"):
            document["emitSignatures"] = sources
        document.pop("latestChangedDtsFile", None)
        return msgspec.json.encode(document)

    def _read_references(self) -> dict[str, frozenset[str]]:
        lists = [
            frozenset(self.names[number - 1] for number in numbers)
            for numbers in self._document.get("fileIdsList", ())
        ]
        pairs = self._document.get("referencedMap", ())
        return {self.names[user - 1]: lists[used - 1] for user, used in pairs}


def _digest(content: bytes) -> str:
    return hashlib.sha256(text_of(content).encode(errors="replace")).hexdigest()
