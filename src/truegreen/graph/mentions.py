"""Which of a tree's packages belong together, going by what their configs mention.

A config can draw in another package in many ways: `extends`, `references`, a dependency, a preset,
a plugin. Each way spells that package's name or a path into it. So no format is understood here,
and every word of a config is tried as both.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from truegreen.graph.javascript.documents import texts
from truegreen.graph.javascript.packages import split_package
from truegreen.graph.javascript.workspace import Workspace
from truegreen.graph.paths import join
from truegreen.model.paths import ancestors, basename, child, parent
from truegreen.model.texts import text_of
from truegreen.project.manifests import JS_MANIFESTS, PACKAGE_JSON, PNPM_WORKSPACE, PYPROJECT
from truegreen.project.pyproject import Pyproject

_WORD = re.compile(r"[\w@./*+-]+")
_LIST_ITEM = re.compile(r"^\s*- .*", re.MULTILINE)
# A word, with the folder of the config that it stands in.
_Word = tuple[str, str]


class Mentions:
    """A *package* is the root, or a folder with a manifest.

    `is_config` tells the files whose words count. So do those of `command`, which runs in `folder`.
    """

    def __init__(
        self, workspace: Workspace, is_config: Callable[[str], bool], command: str, folder: str
    ) -> None:
        self._workspace = workspace
        self._files = workspace.files
        self._is_config = is_config
        self._folder = folder
        self._command = {(word, folder) for word in _WORD.findall(command)}
        self._words: dict[str, set[_Word]] = {}
        self._mentioned: dict[str, set[str]] = {}

    def package_of(self, path: str) -> str:
        """The nearest package that a file or a folder lies in. The path need not exist."""
        return next(folder for folder in ancestors(path) if folder in self._packages)

    def packages_needed_for(self, paths: Collection[str]) -> set[str]:
        """The packages whose configs can bear on these paths, or on the command."""
        tsconfigs = self.tsconfigs_for(set(map(parent, paths)))
        waiting = set(map(self.package_of, (self._folder, *paths, *tsconfigs)))
        waiting |= self._affecting_all | self._packages_meant_by(self._command)
        needed = set()
        while waiting:
            package = waiting.pop()
            needed.add(package)
            if package not in self._mentioned:
                self._mentioned[package] = self._packages_meant_by(self._words_of(package))
            waiting |= {self.package_of(parent(package)), *self._mentioned[package]}
            waiting -= needed
        return needed

    def paths_in(self, packages: Iterable[str]) -> set[str]:
        """Every path that the command, or a config of these packages, may mean."""
        words = self._command.union(*map(self._words_of, packages))
        return {path for word, folder in words for path in _as_paths(word, folder)}

    def tsconfigs_for(self, folders: Iterable[str]) -> set[str]:
        """The tsconfigs that stand above these folders or include them, with what they extend."""
        found = set()
        for folder in folders:
            for options in self._workspace.tsconfigs.governing(folder):
                found.update(options.files)
        return found

    def _packages_meant_by(self, words: Iterable[_Word]) -> set[str]:
        found: set[str] = set()
        for word, folder in words:
            name, _ = split_package(word)
            found.update(self._by_name.get(_normalized(name), ()))
            for path in _as_paths(word, folder):
                _, real_path = self._files.follow(path)
                found.add(self.package_of(real_path))
        return found

    def _words_of(self, package: str) -> set[_Word]:
        if package not in self._words:
            found: set[_Word] = set()
            for path, content in self._files.read(self._configs.get(package, ())):
                text = self._without_members(path, text_of(content))
                found.update((word, parent(path)) for word in _WORD.findall(text))
            self._words[package] = found
        return self._words[package]

    def _without_members(self, path: str, text: str) -> str:
        """To be members of one workspace does not make packages use each other."""
        if basename(path) == PNPM_WORKSPACE:
            return _LIST_ITEM.sub("", text)
        if basename(path) == PACKAGE_JSON:
            manifest = dict(self._workspace.documents[path])
            manifest.pop("workspaces", None)
            return json.dumps(manifest, ensure_ascii=False)
        return text

    @cached_property
    def _configs(self) -> dict[str, list[str]]:
        configs: dict[str, list[str]] = {}
        for path in filter(self._is_config, self._files.blobs):
            configs.setdefault(self.package_of(path), []).append(path)
        return configs

    @cached_property
    def _packages(self) -> set[str]:
        manifests = (*JS_MANIFESTS, PYPROJECT)
        return {""} | {parent(path) for path in self._files.blobs if basename(path) in manifests}

    @cached_property
    def _pyprojects(self) -> dict[str, Pyproject]:
        paths = [child(package, PYPROJECT) for package in self._packages]
        return {parent(path): Pyproject(text_of(text)) for path, text in self._files.read(paths)}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for package in self._packages:
            names = texts(self._workspace.packages.manifest(package).get("name"))
            if package in self._pyprojects:
                names = [*names, *self._pyprojects[package].own_names]
            for name in names:
                by_name.setdefault(_normalized(name), []).append(package)
        return by_name

    @cached_property
    def _affecting_all(self) -> set[str]:
        """The packages that need no mention, or whose mention could not be found.

        A tool that crawls the tree fails on any malformed manifest, and Python's tools load the
        plugins that any installed package offers.
        """
        found = {package for package in self._packages if not _WORD.fullmatch(package)}
        found.update(map(self.package_of, self._workspace.documents.malformed()))
        for package, manifest in self._pyprojects.items():
            offers = manifest.table("project", "entry-points")
            if offers or manifest.table("tool", "poetry", "plugins") or not manifest.document:
                found.add(package)
        return found


def _as_paths(word: str, folder: str) -> tuple[str, str]:
    """From the config's folder and from the root. A first `/` may follow `<rootDir>`."""
    return join(folder, word.lstrip("/")), join("", word.lstrip("/"))


def _normalized(name: str) -> str:
    """Python takes `My_app` and `my-app` for one name."""
    return re.sub(r"[-_.]+", "-", name).lower()
