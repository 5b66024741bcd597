"""Stands in for npm and pip, with small packages that features bring as files.

Such a file lies in `node_modules` or `site-packages`. A package's version is a checksum of its files, so any edit to
one is another release. The lockfile, and the manager's own records, follow from what is there.
"""

import base64
import hashlib
import json
import re
import shutil
import zlib
from collections import defaultdict
from dataclasses import replace

from scripts.toolchain import toolchain
from tests.differential.files import File, save

_NPM_PACKAGE = re.compile(r"(?:.*/)?node_modules/[^/]+")
_SITE = "site-packages/"


def is_installed(path):
    return "node_modules/" in path or _SITE in path


def installed(files):
    return {path: file for path, file in files.items() if is_installed(path)}


def npm_package(name, code, below="", **fields):
    """The files of a CommonJS package. `below` names the package in which it is nested."""
    folder = f"node_modules/{below}/node_modules/{name}" if below else f"node_modules/{name}"
    manifest = json.dumps({"name": name, "version": "VERSION", **fields})
    return {f"{folder}/package.json": manifest, f"{folder}/index.js": code}


def python_package(name, code):
    """A distribution owns each entry of `site-packages` whose name, up to a dot, is its own."""
    return {f"{_SITE}{name}/__init__.py": code}


def with_records(files, shared):
    """The files, with versions, lockfile and records. `shared` names the npm folder that has the runner."""
    if "pyproject.toml" in files:
        return files | _pip_records(files)
    return files | _npm_records(files, shared)


def _npm_records(files, shared):
    records, entries, needed = {}, {}, set()
    for folder, owned in sorted(_grouped(files, lambda path: _NPM_PACKAGE.match(path)[0]).items()):
        if folder in owned:
            entries[folder] = {"resolved": owned[folder].text.removeprefix("../"), "link": True}
            continue
        manifest = owned[f"{folder}/package.json"]
        records[f"{folder}/package.json"] = replace(manifest, text=manifest.text.replace("VERSION", _version(owned)))
        fields = json.loads(records[f"{folder}/package.json"].text)
        checksum = base64.b64encode(hashlib.sha512(repr(owned).encode()).digest()).decode()
        entries[folder] = {"version": fields["version"], "integrity": f"sha512-{checksum}"}
        if "dependencies" in fields:
            entries[folder]["dependencies"] = fields["dependencies"]
            needed.update(fields["dependencies"])
    direct = {}
    for folder, entry in entries.items():
        name = folder.removeprefix("node_modules/")
        if "/" not in name and name not in needed:
            direct[name] = entry.get("version") or f"file:{entry['resolved']}"
    if shared:
        entries |= json.loads((toolchain().node_modules(shared) / ".package-lock.json").read_text())["packages"]
    manifest = files["package.json"]
    field = f'"dependencies": {json.dumps(direct)},\n  "devDependencies"'
    return records | {
        "package.json": replace(manifest, text=manifest.text.replace('"devDependencies"', field)),
        "package-lock.json": _npm_lockfile({"": {"dependencies": direct}} | entries),
        "node_modules/.package-lock.json": _npm_lockfile(entries),
    }


def _npm_lockfile(entries):
    return File(json.dumps({"name": "shop", "lockfileVersion": 3, "packages": entries}, indent=2))


def _pip_records(files):
    records, pins = {}, []
    for name, owned in sorted(_grouped(files, lambda path: re.split(r"[/.]", path)[1]).items()):
        version = _version(owned)
        info = f"{_SITE}{name}-{version}.dist-info"
        own = {f"{info}/METADATA": File(f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")}
        if entry_points := owned.get(f"{_SITE}{name}/entry_points.txt"):
            own[f"{info}/entry_points.txt"] = entry_points
        lines = [_record_line(path, file) for path, file in (owned | own).items()]
        records |= own | {f"{info}/RECORD": File("".join(lines))}
        pins.append(f"{name}=={version}\n")
    return records | {"requirements.txt": File("".join(pins))}


def _record_line(path, file):
    checksum = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).decode().rstrip("=")
    return f"{path.removeprefix(_SITE)},sha256={checksum},{len(file.content)}\n"


def _grouped(files, owner):
    groups = defaultdict(dict)
    for path, file in sorted(installed(files).items()):
        groups[owner(path)][path] = file
    return groups


def _version(files):
    return f"1.0.{zlib.crc32(repr(files).encode()) % 10**8}"


class Installation:
    """The runner and the packages of one checkout. A project without packages shares the toolchain's runner."""

    def __init__(self, root, design, runtime, is_throwaway=False):
        """One that `is_throwaway` serves one run, and links to the runner to save the time of a copy."""
        self._root = root
        self._present = {}
        self._site = None
        # Its own Python environment, if it has one.
        self.venv = None
        if design.style.packages:
            shared = toolchain().node_modules(design.style.packages)
            if is_throwaway:
                _link_each(shared, root / "node_modules")
            elif design.has_installs:
                shutil.copytree(shared, root / "node_modules", symlinks=True, ignore=_caches_in(shared))
            else:
                (root / "node_modules").symlink_to(shared)
        if design.has_installs and runtime.language == "python":
            self.venv = root / design.style.folder / ".venv"
            self._site = _make_venv(runtime.folder().parent, self.venv, is_throwaway)

    def update(self, on_disk):
        """Install what has changed, and leave nothing behind of what has gone."""
        wanted = {self._place(path): file for path, file in installed(on_disk).items()}
        save(self._root, self._present, wanted)
        for path, file in self._present.items():
            if wanted.get(path) != file:
                _tidy_up((self._root / path).parent)
        self._present = wanted

    def _place(self, path):
        if _SITE in path:
            return str(self._site.relative_to(self._root) / path.partition(_SITE)[2])
        return path


def _tidy_up(folder):
    shutil.rmtree(folder / "__pycache__", ignore_errors=True)
    while folder.is_dir() and not any(folder.iterdir()):
        folder.rmdir()
        folder = folder.parent


def _caches_in(shared):
    def ignored(folder, names):
        return [name for name in names if folder == str(shared) and name.startswith(".") and name != ".bin"]

    return ignored


def _link_each(shared, folder):
    """Each package is linked on its own, so that the caches which tools put beside them go with the clone."""
    folder.mkdir(parents=True)
    for package in shared.iterdir():
        if package.name == ".bin" or not package.name.startswith("."):
            (folder / package.name).symlink_to(package)


def _make_venv(shared, venv, links):
    """An environment with the packages of the shared one. Returns its `site-packages`."""
    [shared_site] = shared.glob("lib/python3.*/site-packages")
    site = venv / shared_site.relative_to(shared)
    if links:
        _link_each(shared_site, site)
    else:
        shutil.copytree(shared_site, site, ignore=shutil.ignore_patterns("pip", "pip-*"))
    shutil.copy(shared / "pyvenv.cfg", venv)
    script = (shared / "bin/pytest").read_text().replace(str(shared), str(venv))
    python = File(str((shared / "bin/python").resolve()), is_link=True)
    save(venv / "bin", {}, {"python": python, "python3": python, "pytest": File(script, executable=True)})
    return site
