"""The texts of the tree's files, as the tests ran with them."""

from pathlib import Path


class Texts:
    """Reads each file once."""

    def __init__(self, files: Path) -> None:
        self._files = files
        self._texts: dict[str, str] = {}

    def of(self, path: str) -> str:
        """The file's text, which is empty if it cannot be read."""
        if path not in self._texts:
            content = self.content(path) or b""
            self._texts[path] = content.decode(errors="replace")
        return self._texts[path]

    def content(self, path: str) -> bytes | None:
        """The file's bytes, read anew. None if it cannot be read."""
        try:
            return (self._files / path).read_bytes()
        except OSError:
            return None
