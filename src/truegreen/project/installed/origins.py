"""Where an installed Python package came from, if that was not a registry."""

import csv
from pathlib import Path
from urllib.parse import unquote, urlsplit

from msgspec import Struct

from truegreen.project.installed.interpreters import Python
from truegreen.state.codec import loads

ORIGIN_FILE = "direct_url.json"


class Origin(Struct, frozen=True):
    """What pip and uv record of an install from a URL or a path."""

    url: str
    # Present only if the URL is that of a local folder.
    dir_info: dict[str, bool] | None = None
    vcs_info: dict[str, str] = {}

    @property
    def is_folder(self) -> bool:
        """Whether the package was built from a folder on this machine."""
        return self.dir_info is not None

    @property
    def is_editable(self) -> bool:
        """Whether the environment points at that folder, and holds no copy of it."""
        return self.dir_info is not None and self.dir_info.get("editable", False)

    @property
    def path(self) -> Path:
        """Where a `file:` URL leads."""
        return Path(unquote(urlsplit(self.url).path)).resolve()


def parse_origin(text: str | bytes | None) -> Origin | None:
    """None if the record is missing or malformed."""
    try:
        return loads(text or "", Origin)
    except ValueError:
        return None


def binaries_installed_from(python: Python, project: Path) -> list[Path]:
    """The extensions that installing a folder, as editable or not, put into the environment."""
    binaries = []
    for site in python.sites:
        for file in site.glob(f"*.dist-info/{ORIGIN_FILE}"):
            origin = parse_origin(file.read_bytes())
            if origin and origin.is_folder and origin.path == project:
                names = _recorded_files(file.with_name("RECORD"))
                binaries += [site / name for name in names if name.endswith(".so")]
    return binaries


def _recorded_files(record: Path) -> list[str]:
    if not record.is_file():
        return []
    lines = record.read_text("utf-8", errors="surrogateescape").splitlines()
    return [row[0] for row in csv.reader(lines) if row]
