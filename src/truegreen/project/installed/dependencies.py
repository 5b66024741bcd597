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
from truegreen.project.installed.content_hashes import files_fingerprint
from truegreen.project.installed.generated import generated_packages
from truegreen.project.installed.installed_files import entries_in, packages_in
from truegreen.project.installed.interpreters import Python, describe_python
from truegreen.project.installed.lend_globs import expand_lend
from truegreen.project.installed.pnpm import virtual_store
from truegreen.project.managers import INSTALL_RECORDS
from truegreen.project.manifests import (
    JS_MANIFEST_PATTERNS,
    PACKAGE_JSON,
    PYTHON_MANIFEST_PATTERNS,
    is_patch,
)
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.files import stamp

VENV_NAMES = (".venv", "venv")
# To a container: what was installed for this machine is of no use in an image.
NEVER_LENT = ("node_modules", *VENV_NAMES)
# What may lie in a linked package without being a part of it.
_BESIDE_A_PACKAGE = (".git", "node_modules", "__pycache__", ".venv")
# A RECORD's line for a file in a package. Scripts, metadata and import hooks hold local paths.
_RANGE_ASKED_FOR = re.compile(rb"\n {6,8}specifier: [^\n]*")
_PACKAGED_FILE = re.compile(rb"\w+/[^,]*,sha256=")


class Dependencies(Struct, frozen=True):
    """What is lent. Paths that are strings lie in the checkout, and none is in the tree."""

    folders: tuple[str, ...]
    files: tuple[str, ...]
    environments: dict[str, Python]
    # Linked packages that live outside the checkout, and pnpm's virtual store if that does.
    outside: tuple[Path, ...]
    # Paths through a symlink by which an editable install names the checkout.
    other_spellings: tuple[Path, ...]
    # It changes whenever any of the above does.
    fingerprint: str
    # The generated packages in the lent `node_modules`.
    generated: tuple[str, ...] = ()
    # The part of `fingerprint` that stands for all but the packages that a manager installed.
    beside_packages: str = ""

    @property
    def paths(self) -> tuple[str, ...]:
        """All that is lent within the checkout."""
        return (*self.folders, *self.files, *self.environments)


class Installed:
    """Finds the parts of `Dependencies` that every gate has in common, once for them all.

    A *mark* is a value that changes when some files do. With `portable`, marks go by content
    alone, so that other machines can have the same ones. Otherwise they go by sizes and times.
    """

    def __init__(
        self,
        repository: Repository,
        tree: Tree,
        lend: tuple[str, ...],
        cache: Cache,
        *,
        portable: bool,
    ) -> None:
        self._repository = repository
        self._root = repository.root
        self._tree = tree
        self._cache = cache
        self._portable = portable
        # The folders of the tree's JavaScript packages.
        self.packages = sorted(self._folders_with(JS_MANIFEST_PATTERNS))
        # The virtual environments beside the tree's Python projects, by their paths.
        self.environments = self._find_environments()
        modules = self._untracked({"", *self.packages}, ("node_modules",))
        named = self._named_by(lend, found={*modules, *self.environments})
        self._files = [path for path in named if not (self._root / path).is_dir()]
        self._folders = sorted(modules + [path for path in named if path not in self._files])

        self._links: set[Path] = set()
        installs = {}
        for folder in modules:
            entries = entries_in(self._root / folder)
            self._links.update(_link_targets(self._root, folder, entries))
            installs[folder] = self._install_mark(self._root / folder, entries)
        # A workspace's packages may have their record only at its root.
        self._install = digest(installs)
        stores = filter(None, (virtual_store(self._root / folder) for folder in modules))
        self._stores = sorted({store for store in stores if self._is_outside(store)})
        self._generated = self._find_generated(modules, self._install)
        self._marks = [
            modules,
            _patches_in(tree),
            {path: self._content_mark(self._root / path) for path in named},
            {path: self._generated_mark(self._root / path) for path in self._generated},
        ]

    def with_python(self, python: Python | None) -> Dependencies:
        """What is lent to a gate that runs on this Python."""
        pythons = list(dict.fromkeys(self.environments.values()))
        if python and python not in pythons:
            pythons.append(python)
        targets: dict[str, Path] = {}
        site_marks = []
        for environment in pythons:
            targets |= environment.targets()
            site_marks += [_site_mark(site) for site in environment.sites]

        linked = {*self._links, *targets.values()}
        apart = [path for path in linked if not any(map(path.is_relative_to, self._stores))]
        outside = sorted(path for path in apart if self._is_outside(path))
        outside_marks = [self._mark(path, [path], _BESIDE_A_PACKAGE) for path in outside]
        if self._stores:  # No record tells which of the packages there a test has used.
            outside_marks.append(self._install)
        inside = [path for path in targets.values() if path.is_relative_to(self._root)]
        editable = sorted(os.path.relpath(path, self._root) for path in inside)
        beside_packages = digest(self._marks, editable, outside_marks)
        return Dependencies(
            folders=tuple(self._folders),
            files=tuple(self._files),
            environments=self.environments,
            outside=(*outside, *self._stores),
            other_spellings=_other_spellings(self._root, targets),
            fingerprint=digest(self._install, site_marks, beside_packages),
            generated=tuple(self._generated),
            beside_packages=beside_packages,
        )

    def _folders_with(self, patterns: tuple[str, ...]) -> set[str]:
        folders: set[str] = set()
        for pattern in patterns:
            folders.update(parent(path) for path in self._tree.named(pattern))
        return folders

    def _untracked(self, folders: set[str], names: tuple[str, ...]) -> list[str]:
        """The subfolders of these names that the checkout has and the tree lacks."""
        found = []
        for folder in sorted(folders):
            for name in names:
                path = child(folder, name)
                if (self._root / path).is_dir() and not self._tree.holds(path):
                    found.append(path)
        return found

    def _named_by(self, lend: tuple[str, ...], found: set[str]) -> list[str]:
        """What `sandbox.lend` adds to that which was found without it."""
        paths = expand_lend(self._repository, self._tree, lend)
        added = [path for path in paths if path not in found]
        return lent_paths(self._repository, self._tree, added)

    def _find_environments(self) -> dict[str, Python]:
        projects = {"", *self._folders_with(PYTHON_MANIFEST_PATTERNS)}
        environments = {}
        for folder in self._untracked(projects, VENV_NAMES):
            program = self._root / folder / "bin" / "python"
            if python := describe_python(program, self._root, self._cache):
                environments[folder] = python
        return environments

    def _find_generated(self, modules: list[str], install: str) -> list[str]:
        generated: set[str] = set()
        for folder in modules:
            generated.update(generated_packages(self._root, folder, install, self._cache))
        return sorted(generated)

    def _install_mark(self, modules: Path, entries: list[os.DirEntry[str]]) -> object:
        """Package managers record what they installed. Without a record, each package counts."""
        records = [modules / name for name in INSTALL_RECORDS]
        record_marks = [_record_mark(record) for record in records if record.is_file()]

        def package_names() -> str:
            return digest([str(package.relative_to(modules)) for package in packages_in(modules)])

        key = digest("packages", record_marks, "\0".join(entry.path for entry in entries))
        names = self._cache.remember(key, str, package_names)
        if record_marks:
            return [names, record_marks]
        targets = {package: self._tree_folder_behind(package) for package in packages_in(modules)}
        manifests = [package / PACKAGE_JSON for package, target in targets.items() if not target]
        return [names, list(targets.values()), files_fingerprint(modules, manifests, self._cache)]

    def _tree_folder_behind(self, package: Path) -> str | None:
        """Where a link to one of the tree's own packages leads. A gate gets that from the tree."""
        if not package.is_symlink() or "node_modules" in os.readlink(package):
            return None
        folder = os.path.relpath(package.resolve(), self._root)
        if folder in self.packages:
            return folder
        return None

    def _content_mark(self, path: Path) -> str:
        if path.is_dir():
            folder = path.resolve()
            return self._mark(folder, [folder], ("__pycache__",))
        return hashlib.sha256(path.read_bytes()).hexdigest()

    def _generated_mark(self, folder: Path) -> str:
        """It stays the same when the files are generated again as they were."""
        return files_fingerprint(folder, [folder], self._cache)

    def _mark(self, root: Path, paths: list[Path], skip: tuple[str, ...] = ()) -> str:
        if self._portable:
            return files_fingerprint(root, paths, self._cache, skip)
        return digest([stamp(path, skip) for path in paths])

    def _is_outside(self, path: Path) -> bool:
        """Whether a link leads apart from the checkout. Refuses one into another worktree."""
        if not path.exists() or path.is_relative_to(self._root) or self._root.is_relative_to(path):
            return False
        if any(path.is_relative_to(other) for other in self._repository.other_worktrees()):
            message = (
                f"an installed package is a link to {path}, in another worktree,"
                " whose code would be tested"
            )
            hint = f"Install the dependencies in this worktree, {self._root}."
            raise Refusal(Diagnostic("foreign-install", message, hint))
        return True


def lent_paths(repository: Repository, tree: Tree, paths: list[str]) -> list[str]:
    """Those of `sandbox.lend` that exist. Lending what git can see would let unstaged code in."""
    root = repository.root
    present = [path for path in dict.fromkeys(paths) if (root / path).exists()]
    if not present:
        return []
    ignored = repository.ignored(present)
    for path in present:
        if not (root / path).resolve().is_relative_to(root):
            raise _cannot_lend(path, "it leads outside the checkout", "Copy it into the checkout.")
        if path not in ignored or tree.holds(path):
            hint = "Commit it and take it out of `lend`, or ignore it."
            raise _cannot_lend(path, "git does not ignore it", hint)
    return present


def _cannot_lend(path: str, cause: str, hint: str) -> Refusal:
    message = f"sandbox.lend: {path} cannot be lent, as {cause}"
    return Refusal(Diagnostic("lend-refused", message, hint, path))


def _record_mark(record: Path) -> str:
    """pnpm also notes the range that each manifest asks for, which a release commit changes."""
    return hashlib.sha256(_RANGE_ASKED_FOR.sub(b"", record.read_bytes())).hexdigest()


def _patches_in(tree: Tree) -> dict[str, str]:
    """patch-package changes installed files, and leaves the manager's record as it was."""
    if not tree.has_suffix(".patch"):
        return {}
    return {path: blob for path, blob in tree.blobs.items() if is_patch(path)}


def _site_mark(site: Path) -> object:
    """A release is known by its name. What came from a URL or a folder can change under one."""
    names = []
    checksums = []
    for name in os.listdir(site):
        if name == "__pycache__" or name.startswith("."):
            continue
        names.append(name)
        if name.endswith(".dist-info") and os.access(f"{site}/{name}/direct_url.json", os.F_OK):
            checksums += _packaged_files(site / name / "RECORD")
    return sorted(names), sorted(checksums)


def _packaged_files(record: Path) -> list[str]:
    if not record.exists():
        return []
    lines = record.read_bytes().splitlines()
    return [os.fsdecode(line) for line in lines if _PACKAGED_FILE.match(line)]


def _link_targets(root: Path, folder: str, entries: list[os.DirEntry[str]]) -> Iterator[Path]:
    """Where the linked packages lead, other than to somewhere else in the lent tree."""
    modules = (root / folder).resolve()
    for entry in entries:
        if not entry.is_symlink():
            continue
        written = os.readlink(entry)
        as_lent = os.path.normpath(os.path.join(os.path.dirname(entry.path), written))
        if as_lent.startswith(f"{root}/") or as_lent == str(root):
            continue
        target = Path(entry).resolve()
        if not target.is_relative_to(modules):
            yield target


def _other_spellings(root: Path, targets: dict[str, Path]) -> tuple[Path, ...]:
    """The other names under which editable installs know the checkout."""
    spellings = set()
    for written, target in targets.items():
        if os.path.isabs(written) and target.is_relative_to(root):
            spellings.add(_part_that_leads_to(root, Path(written)))
    return tuple(sorted(spellings - {root}))


def _part_that_leads_to(root: Path, path: Path) -> Path:
    for folder in (path, *path.parents):
        if folder.resolve() == root:
            return folder
    return root
