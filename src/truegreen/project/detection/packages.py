"""An npm package or a Deno project, as its manifest describes it."""

import re

from truegreen.model.paths import ancestors, child
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.scripts import NeedsShell, Step, steps

MANIFEST, DENO_CONFIG = r"package\.json", r"deno\.jsonc?"
_MANAGERS = {
    "pnpm": r"pnpm-lock\.yaml",
    "yarn": r"yarn\.lock",
    "npm": r"package-lock\.json",
    "bun": r"bun\.lockb?",
}
# Commands that judge the sources, and make nothing that a test needs.
_CHECKS = re.compile(
    r"(eslint|oxlint|biome|prettier|standard|ts-standard|xo|stylelint|knip|publint|markdownlint(-cli2)?"
    r"|deno (lint|fmt|check)|(vue-)?tsc .*--noEmit)( |$)"
)


class Package:
    def __init__(self, layout: Layout, folder: str) -> None:
        self._layout, self.folder = layout, folder
        manifest = layout.files_in(folder, MANIFEST)
        self.dependencies = layout.table(manifest, "devDependencies") | layout.table(
            manifest, "dependencies"
        )
        scripts = layout.table(manifest, "scripts")
        tasks = layout.table(layout.files_in(folder, DENO_CONFIG)[:1], "tasks")
        self._has_tasks = "test" not in scripts and ("test" in tasks or not scripts)
        texts = {
            name: text.get("command") if isinstance(text, dict) else text
            for name, text in (tasks if self._has_tasks else scripts).items()
        }
        self.scripts = {name: text for name, text in texts.items() if isinstance(text, str)}

    @property
    def test_command(self) -> str:
        """`bun test` is not the script, but bun's own runner."""
        return re.sub(r"^(npm|pnpm|yarn) run", r"\1", self.command("test"))

    def command(self, script: str) -> str:
        """What runs a script, with the manager whose lockfile is the nearest."""
        if self._has_tasks:
            return f"deno task {script}"
        managers = (
            manager
            for folder in ancestors(self.folder)
            for manager, lockfile in _MANAGERS.items()
            if self._layout.files_in(folder, lockfile)
        )
        return f"{next(managers, 'npm')} run {script}"

    def built_folders(self) -> set[str]:
        """The folders that its entry points lie in and the tree lacks, if it has a script to build them."""
        document = self._layout.document(self._layout.files_in(self.folder, MANIFEST))
        entries = str([document.get(key) for key in ("main", "module", "types", "exports", "bin")])
        folders = {
            child(self.folder, name)
            for name in re.findall(r"'(?:\./)?(\w[\w.-]*)/[^']*'(?!:)", entries)
        }
        return {
            path for path in folders if "build" in self.scripts and not self._layout.is_folder(path)
        }

    def test_steps(self) -> list[Step]:
        """What `test_command` runs. Raises `NeedsShell`."""
        return steps(self.scripts, "test") if "test" in self.scripts else []

    def test_texts(self) -> list[str]:
        """The same as text, or the script as it stands if it needs a shell."""
        try:
            return [" ".join(step.words) for step in self.test_steps()]
        except NeedsShell:
            return [self.scripts["test"]]

    def checks(self) -> list[Step]:
        """The linters among those."""
        try:
            return list(filter(self.is_check, self.test_steps()))
        except NeedsShell:
            return []

    def is_check(self, step: Step) -> bool:
        if step.words == ["tsc"]:
            config = self._layout.files_in(self.folder, r"tsconfig\.json")
            return bool(self._layout.table(config, "compilerOptions").get("noEmit"))
        return bool(_CHECKS.match(" ".join(step.words)))
