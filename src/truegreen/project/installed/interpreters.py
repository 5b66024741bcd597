"""Asks Node and Python what they really are: the name on PATH may be a version manager's shim."""

import os
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from truegreen.state.cache import Cache
from truegreen.state.codec import digest, loads
from truegreen.state.files import stamp

ASK_NODE = ("-p", "JSON.stringify({executable: process.execPath, version: process.versions.node})")
DESCRIBE_PYTHON = Path(__file__).with_name("describe_python.py")
_ASK_PYTHON = ("-I", "-B", str(DESCRIBE_PYTHON))
_QUOTED_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])""")


class Runtime(Struct, frozen=True):
    executable: str
    version: str


class Pointer(Struct, frozen=True):
    """A file in site-packages through which an editable install names folders elsewhere."""

    file: Path
    text: str
    # Each path as it is written, and where that leads.
    targets: dict[str, Path]

    def rewritten(self, moved: Callable[[Path], Path]) -> str:
        def replace(written: str) -> str:
            return str(moved(self.targets[written])) if written in self.targets else written

        lines = (
            _QUOTED_PATH.sub(lambda match: replace(match[0]), line)
            for line in self.text.splitlines()
        )
        return "".join(f"{replace(line)}\n" for line in lines)


class Python(Runtime, frozen=True):
    prefix: str
    base_prefix: str
    base_executable: str
    system_sites: tuple[str, ...]
    user_base: str
    # Where site-packages lies within a virtual environment.
    site_layout: str

    @property
    def series(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @property
    def virtual(self) -> bool:
        return self.prefix != self.base_prefix

    @property
    def user_site(self) -> Path | None:
        site = Path(self.user_base, self.site_layout)
        return site if not self.virtual and site.is_dir() else None

    @property
    def sites(self) -> list[Path]:
        return [
            site
            for site in (self.user_site, *map(Path, self.system_sites))
            if site and site.is_dir()
        ]

    @property
    def script_folders(self) -> list[Path]:
        folders = [
            Path(self.executable).parent,
            *([Path(self.user_base, "bin")] if self.user_site else []),
        ]
        return [folder for folder in folders if folder.is_dir()]

    def owns(self, path: Path) -> bool:
        """Whether `path` is one of the environment's own files. `pip -e git+…` clones into its `src`."""
        own = [Path(self.prefix)] if self.virtual else self.sites
        return any(path.is_relative_to(folder.resolve()) for folder in own)

    def pointers(self) -> list[Pointer]:
        names = (
            "*.pth",
            "_*.py",
        )  # Every back end starts the name of its import hook with an underscore.
        return [
            _pointer(file)
            for site in self.sites
            for name in names
            for file in sorted(site.glob(name))
        ]

    def targets(self) -> dict[str, Path]:
        """Where editable installs lead."""
        found = (item for pointer in self.pointers() for item in pointer.targets.items())
        return {written: path for written, path in found if not self.owns(path)}

    def reaches(self, checkout: Path) -> bool:
        return any(
            path.is_relative_to(checkout) for path in (Path(self.prefix), *self.targets().values())
        )


R = TypeVar("R", bound=Runtime)


def describe_node(program: Path, folder: Path, cache: Cache) -> Runtime | None:
    return _describe(program, ASK_NODE, Runtime, folder, cache)


def describe_python(program: Path, folder: Path, cache: Cache) -> Python | None:
    return _describe(program, _ASK_PYTHON, Python, folder, cache)


def _describe(
    program: Path, question: tuple[str, ...], kind: type[R], folder: Path, cache: Cache
) -> R | None:
    real = program.resolve()
    key = digest(
        str(program),
        question,
        stamp(real),
        stamp(program.parent.parent / "pyvenv.cfg"),
        os.environ.get("HOME"),
    )
    if (answer := cache.get(key, kind)) is None:
        env = {name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"}
        with suppress(OSError, ValueError, subprocess.TimeoutExpired):
            argv = [str(program), *question]
            result = subprocess.run(
                argv, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60
            )
            answer = loads(result.stdout, kind)
            if Path(answer.executable).resolve() == real:  # A shim may choose another next time.
                cache.put(key, answer)
    return answer


def _pointer(file: Path) -> Pointer:
    text = os.fsdecode(file.read_bytes())
    written = (
        _QUOTED_PATH.findall(text) if file.suffix == ".pth" or "editable" in text.lower() else []
    )
    if file.suffix == ".pth":
        written += (
            line
            for line in text.splitlines()
            if line.strip() and not line.startswith(("#", "import"))
        )
    return Pointer(file, text, {path: (file.parent / path.rstrip()).resolve() for path in written})
