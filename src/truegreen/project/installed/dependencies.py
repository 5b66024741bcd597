"""Finds what a checkout has installed beside its tree, and what identifies that installation."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from truegreen.git.repository import Repository
from truegreen.git.tree import Tree
from truegreen.model.paths import child, parent
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.generated import generated_packages
from truegreen.project.installed.installed_files import RECORDS, entries_in, packages_in
from truegreen.project.installed.interpreters import Python, describe_python
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

# To a container: what was installed for this machine is of no use in an image.
NEVER_LENT = ("node_modules", ".venv", "venv")
# A line of a RECORD for a file in a package. Scripts, metadata and import hooks hold this machine's paths.
_PACKAGED_FILE = re.compile(rb"\w+/[^,]*,sha256=")
JS_MANIFESTS = (r"package\.json", r"deno\.jsonc?")
PYTHON_MANIFESTS = (r"pyproject\.toml", r"setup\.(?:py|cfg)", r"requirements\.txt")


class Dependencies(Struct, frozen=True):
    """What is lent. Paths that are strings lie in the checkout, and none is in the tree."""

    folders: tuple[str, ...]
    files: tuple[str, ...]
    environments: dict[str, Python]
    # Linked packages that live outside the checkout.
    outside: tuple[Path, ...]
    # Paths through a symlink by which an editable install names the checkout.
    other_spellings: tuple[Path, ...]
    fingerprint: str
    # The generated packages in the lent `node_modules`.
    generated: tuple[str, ...] = ()


class Installed:
    """The parts of `Dependencies` that every gate has in common."""

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        lend: tuple[str, ...],
        cache: Cache,
        *,
        portable: bool,
    ) -> None:
        self._cache, self._portable = cache, portable
        self._repository = repository
        self._tree = tree
        root = repository.root
        self.packages = sorted({parent(path) for name in JS_MANIFESTS for path in tree.named(name)})
        modules = self._present({"", *self.packages}, ("node_modules",))
        projects = {parent(path) for name in PYTHON_MANIFESTS for path in tree.named(name)}
        self.environments = {
            folder: python
            for folder in self._present({"", *projects}, (".venv", "venv"))
            if (python := describe_python(root / folder / "bin" / "python", root, cache))
        }
        known = {*modules, *self.environments}
        named = lent_paths(
            repository, tree, [path for path in map(os.path.normpath, lend) if path not in known]
        )
        self._folders = sorted([*modules, *(path for path in named if (root / path).is_dir())])
        self._files = [path for path in named if not (root / path).is_dir()]
        entries = {folder: entries_in(root / folder) for folder in modules}
        self._links = {link for folder in modules for link in _links(root, folder, entries[folder])}
        installs = {
            folder: self._install_mark(root / folder, entries[folder]) for folder in modules
        }
        # A workspace's packages may have their record only at its root.
        install = digest(installs)
        generated = (
            path for folder in modules for path in generated_packages(root, folder, install, cache)
        )
        self._generated = sorted(set(generated))
        self._marks = [
            install,
            {path: self._content_mark(root / path) for path in named},
            {path: self._bytes_mark(root / path) for path in self._generated},
        ]

    def with_python(self, python: Python | None) -> Dependencies:
        root = self._repository.root
        pythons = list(dict.fromkeys([*self.environments.values(), *([python] if python else [])]))
        targets = {written: path for found in pythons for written, path in found.targets().items()}
        outside = sorted(
            {path for path in (*self._links, *targets.values()) if self._is_outside(path)}
        )
        spellings = {_spelling(Path(written), path, root) for written, path in targets.items()}
        installed = [_site_mark(site) for found in pythons for site in found.sites]
        editable = sorted(
            os.path.relpath(path, root) for path in targets.values() if path.is_relative_to(root)
        )
        linked = [
            self._mark(path, [path], (".git", "node_modules", "__pycache__", ".venv"))
            for path in outside
        ]
        return Dependencies(
            folders=tuple(self._folders),
            files=tuple(self._files),
            environments=self.environments,
            outside=tuple(outside),
            other_spellings=tuple(sorted(spellings - {root})),
            fingerprint=digest(self._marks, installed, editable, linked),
            generated=tuple(self._generated),
        )

    def _install_mark(self, folder: Path, entries: list[os.DirEntry[str]]) -> object:
        """Package managers record what they installed. Without such a record, look at each package."""
        markers = [
            self._content_mark(folder / name) for name in RECORDS if (folder / name).is_file()
        ]

        def package_names() -> str:
            return digest([str(package.relative_to(folder)) for package in packages_in(folder)])

        key = digest("packages", markers, "\0".join(entry.path for entry in entries))
        names = self._cache.remember(key, str, package_names)
        return [
            names,
            markers
            or self._mark(folder, [package / "package.json" for package in packages_in(folder)]),
        ]

    def _content_mark(self, path: Path) -> str:
        if path.is_dir():
            return self._mark(path.resolve(), [path.resolve()], ("__pycache__",))
        return hashlib.sha256(path.read_bytes()).hexdigest()

    def _bytes_mark(self, path: Path) -> str:
        """It stays the same when the files are written again as they were."""
        from truegreen.project.installed.content_hashes import files_mark

        return files_mark(path, [path], self._cache)

    def _mark(self, root: Path, paths: list[Path], skip: tuple[str, ...] = ()) -> str:
        if self._portable:
            from truegreen.project.installed.content_hashes import files_mark

            return files_mark(root, paths, self._cache, skip)
        return digest([stamp(path, skip) for path in paths])

    def _present(self, folders: set[str], names: tuple[str, ...]) -> list[str]:
        paths = (child(folder, name) for folder in sorted(folders) for name in names)
        return [
            path
            for path in paths
            if (self._repository.root / path).is_dir() and not self._tree.holds(path)
        ]

    def _is_outside(self, path: Path) -> bool:
        root = self._repository.root
        if not path.exists() or path.is_relative_to(root) or root.is_relative_to(path):
            return False
        for other in self._repository.other_worktrees():
            if path.is_relative_to(other):
                message = f"an installed package is a link to {path}, in another worktree, whose code would be tested"
                raise Refusal(
                    Diagnostic(
                        "foreign-install", message, "Install the dependencies in this worktree."
                    )
                )
        return True


def lent_paths(repository: Repository, tree: Tree, paths: list[str]) -> list[str]:
    """Those of `sandbox.lend` that exist. Lending what git can see would let unstaged code in."""
    root = repository.root
    present = [path for path in dict.fromkeys(paths) if (root / path).exists()]
    ignored = repository.ignored(present) if present else []
    for path in present:
        if not (root / path).resolve().is_relative_to(root):
            cause, hint = "it leads outside the checkout", "Copy it into the checkout."
        elif path not in ignored or tree.holds(path):
            cause, hint = (
                "git does not ignore it",
                "Commit it and take it out of `lend`, or ignore it.",
            )
        else:
            continue
        raise Refusal(
            Diagnostic(
                "lend-refused", f"sandbox.lend: {path} cannot be lent, as {cause}", hint, path
            )
        )
    return present


def _site_mark(site: Path) -> object:
    """A release is known by its name. What came from a repository or a folder can change under the same one."""
    names = sorted(
        name for name in os.listdir(site) if name != "__pycache__" and not name.startswith(".")
    )
    infos = (f"{site}/{name}" for name in names if name.endswith(".dist-info"))
    records = (
        Path(info, "RECORD") for info in infos if os.access(f"{info}/direct_url.json", os.F_OK)
    )
    lines = (
        line for record in records if record.exists() for line in record.read_bytes().splitlines()
    )
    return names, sorted(os.fsdecode(line) for line in lines if _PACKAGED_FILE.match(line))


def _links(root: Path, folder: str, entries: list[os.DirEntry[str]]) -> Iterator[Path]:
    """Where the linked packages lead, other than to somewhere else in the lent tree."""
    source = (root / folder).resolve()
    for entry in entries:
        if entry.is_symlink():
            written = os.readlink(entry)
            as_lent = os.path.normpath(os.path.join(os.path.dirname(entry.path), written))
            if not as_lent.startswith(f"{root}/") and as_lent != str(root):
                real = Path(entry).resolve()
                if not real.is_relative_to(source):
                    yield real


def _spelling(written: Path, real: Path, root: Path) -> Path:
    """The name under which `written` knows the checkout."""
    if not written.is_absolute() or not real.is_relative_to(root):
        return root
    return next(
        (folder for folder in (written, *written.parents) if folder.resolve() == root), root
    )
