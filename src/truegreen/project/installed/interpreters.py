"""Asks Node and Python what they really are: the name on PATH may be a version manager's shim."""

import os
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from truegreen.state import log
from truegreen.state.cache import Cache
from truegreen.state.codec import digest, loads
from truegreen.state.files import stamp

ASK_NODE = ("-p", "JSON.stringify({executable: process.execPath, version: process.versions.node})")
DESCRIBE_PYTHON = Path(__file__).with_name("describe_python.py")
_ASK_PYTHON = ("-I", "-B", str(DESCRIBE_PYTHON))
_ANSWER_SECONDS = 60
# Every build back end starts the name of its import hook with an underscore.
_POINTER_GLOBS = ("*.pth", "_*.py")
_QUOTED_PATH = re.compile(r"""(?<=['"])/[^'"\n]+(?=['"])""")


class Runtime(Struct, frozen=True):
    """An interpreter, as it describes itself."""

    executable: str
    version: str


class Pointer(Struct, frozen=True):
    """A file in site-packages through which an editable install names folders elsewhere."""

    file: Path
    text: str
    # Each path as it is written, and where that leads.
    targets: dict[str, Path]

    def rewritten(self, moved: Callable[[Path], Path]) -> str:
        """The file's text, with each target replaced by the place that `moved` gives for it."""

        def replace(written: str) -> str:
            if written not in self.targets:
                return written
            return str(moved(self.targets[written]))

        lines = []
        for line in self.text.splitlines():
            with_quoted_paths = _QUOTED_PATH.sub(lambda match: replace(match[0]), line)
            lines.append(replace(with_quoted_paths) + "\n")
        return "".join(lines)


class Python(Runtime, frozen=True):
    """A Python with its environment: where its packages and their scripts are installed."""

    prefix: str
    base_prefix: str
    base_executable: str
    system_sites: tuple[str, ...]
    user_base: str
    # Its site-packages there. A Mac's framework build lays that out unlike a virtual environment.
    user_packages: str
    # Where site-packages lies within a virtual environment.
    site_layout: str

    @property
    def series(self) -> str:
        """The first two numbers of its version, such as `3.12`."""
        return ".".join(self.version.split(".")[:2])

    @property
    def virtual(self) -> bool:
        """Whether it is that of a virtual environment."""
        return self.prefix != self.base_prefix

    @property
    def user_site(self) -> Path | None:
        """Where `pip install --user` has put packages that this Python sees."""
        site = Path(self.user_packages)
        if self.virtual or not os.path.isdir(site):
            return None
        return site

    @property
    def sites(self) -> list[Path]:
        """The site-packages folders that exist, in the order in which imports search them."""
        sites = [Path(site) for site in self.system_sites if os.path.isdir(site)]
        if user_site := self.user_site:
            sites.insert(0, user_site)
        return sites

    @property
    def script_folders(self) -> list[Path]:
        """The folders that hold its packages' programs."""
        folders = [Path(self.executable).parent]
        if self.user_site:
            folders.append(Path(self.user_base, "bin"))
        return [folder for folder in folders if folder.is_dir()]

    def owns(self, path: Path) -> bool:
        """Whether `path` is one of the environment's own files."""
        if self.virtual:  # `pip install -e git+…` clones into its `src`.
            return path.is_relative_to(Path(self.prefix).resolve())
        return any(path.is_relative_to(site.resolve()) for site in self.sites)

    def pointers(self) -> list[Pointer]:
        """The files through which its editable installs may lead elsewhere."""
        files = []
        for site in self.sites:
            for pattern in _POINTER_GLOBS:
                files += sorted(site.glob(pattern))
        return [_read_pointer(file) for file in files]

    def targets(self) -> dict[str, Path]:
        """Where editable installs lead, by each path as it is written."""
        targets = {}
        for pointer in self.pointers():
            for written, path in pointer.targets.items():
                if not self.owns(path):
                    targets[written] = path
        return targets

    def reaches(self, checkout: Path) -> bool:
        """Whether it lies in the checkout, or has an editable install that leads into it."""
        places = (Path(self.prefix), *self.targets().values())
        return any(place.is_relative_to(checkout) for place in places)


R = TypeVar("R", bound=Runtime)


def describe_node(program: Path, folder: Path, cache: Cache) -> Runtime | None:
    """The Node that `program` starts in a folder. None if it does not answer."""
    return _describe(program, ASK_NODE, Runtime, folder, cache)


def describe_python(program: Path, folder: Path, cache: Cache) -> Python | None:
    """The Python that `program` starts in a folder. None if it does not answer."""
    return _describe(program, _ASK_PYTHON, Python, folder, cache)


def _describe(
    program: Path, question: tuple[str, ...], kind: type[R], folder: Path, cache: Cache
) -> R | None:
    real = program.resolve()
    venv_settings = program.parent.parent / "pyvenv.cfg"
    key = digest(str(program), question, stamp(real), stamp(venv_settings), os.environ.get("HOME"))
    if known := cache.get(key, kind):
        return known
    try:
        answer = loads(_ask([str(program), *question], folder), kind)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    if Path(answer.executable).resolve() == real:  # A shim may choose another next time.
        cache.put(key, answer)
    return answer


def _ask(argv: list[str], folder: Path) -> bytes:
    env = {name: value for name, value in os.environ.items() if name != "NODE_OPTIONS"}
    log.command(argv)
    done = subprocess.run(
        argv,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_ANSWER_SECONDS,
    )
    return done.stdout


def _read_pointer(file: Path) -> Pointer:
    text = os.fsdecode(file.read_bytes())
    written = []
    if file.suffix == ".pth" or "editable" in text.lower():
        written += _QUOTED_PATH.findall(text)
    if file.suffix == ".pth":
        written += [line for line in text.splitlines() if _names_a_folder(line)]
    targets = {path: (file.parent / path.rstrip()).resolve() for path in written}
    return Pointer(file, text, targets)


def _names_a_folder(pth_line: str) -> bool:
    return bool(pth_line.strip()) and not pth_line.startswith(("#", "import"))
