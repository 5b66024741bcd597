"""Finds each package that Node could come to from a checkout's `node_modules` folders."""

import os
from collections.abc import Iterator
from pathlib import Path

from truegreen.project.installed.installed_files import STORES, entries_in, packages_in
from truegreen.project.installed.stock import Package
from truegreen.project.package_json import PackageJson


class NodeStock:
    """Follows links from the top, so the folders that pnpm has left behind are not among them."""

    def __init__(self, root: Path, folders: list[Path]) -> None:
        self._root = root
        hoisted = [folder / store / "node_modules" for folder in folders for store in STORES]
        # The folders that many importers search.
        self._common = {*folders, *filter(Path.is_dir, hoisted)}
        self._seen: set[Path] = set()
        self._waiting: list[Path] = []

    def packages(self) -> Iterator[Package]:
        """Every copy of a package, every link that many importers find, and every program."""
        for modules in self._common:
            yield from self._enter(modules)
        while self._waiting:
            place = self._waiting.pop()
            yield self._copy_at(place)
            if (place / "node_modules").is_dir():
                yield from self._enter(place / "node_modules")

    def _enter(self, modules: Path) -> Iterator[Package]:
        for entry in packages_in(modules):
            name = _name_at(entry)
            identity = [self._relative(entry), self._follow(entry)]
            if entry.is_symlink():
                yield Package([name], identity, requires=[_name_at(entry.resolve())])
            elif entry.is_file():
                yield Package([name, name.removesuffix(".js")], identity)
        for program in modules.glob(".bin/*"):
            identity = [self._relative(program), self._relative(program.resolve())]
            yield Package([f".bin/{program.name}"], identity)

    def _follow(self, entry: Path) -> str:
        """Where an entry leads. An installed copy there is looked at later."""
        place = entry.resolve()
        path = self._relative(place)
        is_copy = "/node_modules/" in f"/{path}"
        if is_copy and place not in self._seen and place.is_dir():
            self._seen.add(place)
            self._waiting.append(place)
        return path

    def _copy_at(self, place: Path) -> Package:
        manifest = PackageJson.on_disk(place)
        return Package(
            names=[_name_at(place)],
            identity=[self._relative(place), manifest.fields, self._links_beside(place)],
            requires=_required_by(manifest),
            # swc loads its plugins by itself.
            is_for_all=manifest.text("main").endswith(".wasm"),
        )

    def _links_beside(self, place: Path) -> list[tuple[str, str]]:
        """In a store, each package has a folder of its own, with a link to each dependency."""
        holder = next(folder for folder in place.parents if folder.name == "node_modules")
        if holder in self._common:
            return []
        links = [Path(entry) for entry in entries_in(holder) if entry.is_symlink()]
        return sorted((self._relative(link), self._follow(link)) for link in links)

    def _relative(self, path: Path) -> str:
        """A package outside the checkout is in the gate's key."""
        if path.is_relative_to(self._root):
            return os.fspath(path.relative_to(self._root))
        return ""


def _name_at(place: Path) -> str:
    """The name by which a package in this folder is imported."""
    if place.parent.name.startswith("@"):
        return f"{place.parent.name}/{place.name}"
    return place.name


def _required_by(manifest: PackageJson) -> list[str]:
    """An optional peer is not among them, since code must look for one before it can use it."""
    names = list(manifest.specs("dependencies", "optionalDependencies"))
    options = manifest.table("peerDependenciesMeta")
    for name in manifest.table("peerDependencies"):
        if not PackageJson(options.get(name)).fields.get("optional"):
            names.append(name)
    return names
