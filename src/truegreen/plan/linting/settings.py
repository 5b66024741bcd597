"""Which changes may alter how a linter is set up, and for the files below which folder."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from truegreen.config.globs import matcher
from truegreen.model.changes import Change
from truegreen.model.paths import basename, contains, parent
from truegreen.model.plan import Reason, Why
from truegreen.model.trace import GIT
from truegreen.model.usage import Usage
from truegreen.plan.kinds import is_asset
from truegreen.plan.links import behind_links, is_within
from truegreen.plan.linting.tool import Tool
from truegreen.plan.meaning.documents import read_json
from truegreen.plan.named_code import command_text
from truegreen.plan.sizes import Sizes
from truegreen.plan.traced import TracedUses
from truegreen.project.listed_packages import is_lockfile
from truegreen.project.managers import ALL_JS_LOCKFILES
from truegreen.project.manifests import PACKAGE_JSON, without_version
from truegreen.syntax.dialects import extension_of, is_code, is_module

_DATA = ("json", "jsonc", "json5", "yaml", "yml", "toml")

# Configs that Prettier never reads. It may look for any other, so one that is missing costs a run.
_NOT_FOR_PRETTIER = (
    *(f"**/{name}" for name in ALL_JS_LOCKFILES),
    "**/{tsconfig,jsconfig}*.json",
    "**/{eslint,vite,vitest,jest,playwright,rollup,webpack,tsup,tsdown,build}.config.*",
    "**/{babel,postcss,tailwind,svelte,next,nuxt}.config.*",
    "**/{pnpm-workspace.yaml,biome.json,jsr.json,nx.json,turbo.json,pyproject.toml}",
    "**/.{npmrc,nvmrc,node-version,npmignore,eslintrc,eslintrc.*,yarnrc.yml}",
)

# A cause, and the folder whose files it reaches.
Setting = tuple[str, Reason]


class SettingChanges:
    """Finds those among the `changes` since one earlier tree."""

    def __init__(self, tool: Tool, changes: Mapping[str, Change]) -> None:
        self._tool = tool
        self._kinds = tool.inputs.kinds
        self._changes = changes
        self._files = {path: change for path, change in changes.items() if not change.is_folder}

    def causes(self, record: Usage | None) -> Iterator[Setting]:
        """Those that reach a pass with this record. With none, nothing is known of the run."""
        yield from self._for_any_record
        for folder, cause in self._possible_settings(record):
            is_plain = record is not None and record.is_plain_prettier
            if not is_plain or self._may_set_up_prettier(cause):
                yield folder, cause

    def _possible_settings(self, record: Usage | None) -> Iterator[Setting]:
        yield from self._looked_for
        if record is None or not record.shows_own_code:
            yield from self._in_own_code
        if record is None or not record.shows_own_files:
            yield from self._in_other_own_files
        if record is None:
            yield from self._with_no_record()
            return
        for path in sorted(self._files.keys() & record.read):
            if path not in self.new_versions:
                yield "", Reason.about(Why.OPENED, path)
        for path, change in self._changes.items():
            if change.came_or_went and parent(path) in record.listed:
                yield "", Reason.about(Why.LISTED, path)
        if GIT in record.read and not self._tool.is_well_known:
            yield from (("", Reason.about(Why.INPUT, path)) for path in self._files)

    @cached_property
    def new_versions(self) -> list[str]:
        """The manifests in which only the version has changed, if the tool is well known."""
        if not self._tool.is_well_known:
            return []
        manifests = [path for path in self._files if basename(path) == PACKAGE_JSON]
        return list(filter(self._has_only_new_version, manifests))

    @cached_property
    def _for_any_record(self) -> list[Setting]:
        inputs = self._tool.inputs
        traced = TracedUses(inputs, self._changes, Sizes(inputs.gate))
        unopened = [*traced.counting_unopened, *traced.run_on_install]
        found = [("", Reason.about(Why.SHARED, path)) for path in unopened]
        for path, change in self._files.items():
            if change.is_link:
                found.append(("", Reason.about(Why.LINK, path)))
            elif self._is_named_by_command(path):
                found.append(("", Reason.about(Why.SHARED, path)))
        return found

    @cached_property
    def _looked_for(self) -> list[Setting]:
        paths = [path for path, change in self._files.items() if change.came_or_went]
        return [
            (self._reach_of(path), Reason.about(Why.PROBED, path))
            for path in filter(self._may_be_looked_for, paths)
        ]

    def _may_set_up_prettier(self, cause: Reason) -> bool:
        """With no plugin it heeds only its own configs, and two fields of a manifest."""
        assert cause.path
        if is_within(cause.path, self._behind_links):
            return True  # A config may be a symlink to it.
        if basename(cause.path) == PACKAGE_JSON:
            return not self._keeps_prettiers_fields(cause.path)
        if cause.kind in (Why.PROBED, Why.SHARED):
            return not matcher(_NOT_FOR_PRETTIER)(cause.path)
        return True

    @cached_property
    def _behind_links(self) -> set[str]:
        return behind_links(self._tool.tree, lambda _: True, ())

    def _keeps_prettiers_fields(self, path: str) -> bool:
        change = self._changes[path]
        if change.mode_changed or not change.before or not change.after:
            return False
        versions = self._tool.tree.read_blobs([change.before, change.after])
        try:
            before, after = (read_json(content) for _, content in versions)
        except (ValueError, RecursionError):
            return False
        return all(repr(before.get(key)) == repr(after.get(key)) for key in ("prettier", "type"))

    @cached_property
    def _in_own_code(self) -> list[Setting]:
        code = filter(is_code, self._files.keys() & self._tool.files)
        return [setting for path in sorted(code) for setting in self._as_own_file(path)]

    @cached_property
    def _in_other_own_files(self) -> list[Setting]:
        paths = sorted(self._files.keys() & self._tool.files)
        others = [path for path in paths if not is_code(path)]
        return [setting for path in others for setting in self._as_own_file(path)]

    def _as_own_file(self, path: str) -> Iterator[Setting]:
        """The tool opens a file that it checks in any case, so no trace tells what else it is."""
        if is_lockfile(path) or path in self.new_versions:
            return
        if self._kinds.shared(path):
            yield self._reach_of(path), Reason.about(Why.SHARED, path)
        if self._may_hold_settings(path) and self._is_named_in_a_config(path):
            yield "", Reason.about(Why.SHARED, path)

    def _may_hold_settings(self, path: str) -> bool:
        """The graph knows which code a config names. Any unknown kind may be a plugin or a list."""
        if extension_of(path) in _DATA:
            return True
        return not (is_code(path) or self._kinds.harmless(path) or is_asset(path))

    def _is_named_by_command(self, path: str) -> bool:
        """Such a file may be one that it checks, or one that it looked for in vain."""
        if path not in self._tool.files and not self._files[path].came_or_went:
            return False
        as_word = rf"(?<![\w.-]){re.escape(basename(path))}(?![\w.-])"
        return bool(re.search(as_word, command_text(self._tool.inputs.gate.config)))

    def _with_no_record(self) -> Iterator[Setting]:
        for path in self._files:
            if path in self.new_versions:
                continue
            if self._kinds.shared(path):
                yield "", Reason.about(Why.SHARED, path)
            elif path not in self._tool.files and self._may_be_read(path):
                yield "", Reason.about(Why.UNKNOWN, path)

    def _may_be_read(self, path: str) -> bool:
        """Code that the gate does not check may be a plugin, and data may be a config."""
        is_passive = self._kinds.harmless(path) or is_asset(path)
        return self._kinds.is_input(path) and not is_passive

    def _may_be_looked_for(self, path: str) -> bool:
        """No trace shows a search for a config that finds none. Any unknown kind may be one."""
        if is_lockfile(path) and self._tool.is_well_known:
            return False
        if self._kinds.shared(path) or basename(path) == "__init__.py":
            return True
        return not (is_module(path) or self._kinds.harmless(path) or is_asset(path))

    def _reach_of(self, path: str) -> str:
        """A tool looks for configs above a file and above its own folder, and in hidden ones."""
        if self._kinds.shared(path) and not self._kinds.shared_only_by_name(path):
            return ""
        folder = f"/{parent(path)}".partition("/.")[0].removeprefix("/")
        if contains(folder, self._tool.inputs.gate.config.folder):
            return ""
        return folder

    def _is_named_in_a_config(self, path: str) -> bool:
        tree = self._tool.tree
        configs = [one for one in self._kinds.shared_among(tree.blobs) if not is_lockfile(one)]
        others = [one for one in configs if one != path and one not in tree.submodules]
        name = os.fsencode(basename(path))
        return any(name in content for _, content in tree.read_files(others))

    def _has_only_new_version(self, path: str) -> bool:
        change = self._files[path]
        if change.mode_changed or not change.before or not change.after:
            return False
        if self._tool.inputs.counts_whole(path):
            return False
        versions = self._tool.tree.read_blobs([change.before, change.after])
        return len({without_version(content) for _, content in versions}) == 1
