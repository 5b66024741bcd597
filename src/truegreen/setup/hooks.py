"""Installs and removes the git hooks, around whatever is there already."""

import os
import re
import shlex
import sys
from pathlib import Path

from truegreen.git.hooks import configured_commands, is_event_off
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.files import remove, write_atomically

NAMES = ("pre-commit", "pre-merge-commit", "pre-push")
_SIGNATURE = b"Written by `truegreen hook install`"
_LEFTHOOK_CONFIGS = [
    f"{stem}.{end}" for stem in ("lefthook", ".lefthook") for end in ("yml", "yaml", "toml", "json")
]


class Hooks:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.folder, self._scope = repository.hooks_folder()
        # Beside the hooks folder, an earlier hook keeps its own name and its relative paths.
        self._earlier = self.folder.with_name(f"{self.folder.name}.before-truegreen")

    def install(self) -> list[str]:
        """Returns what to tell the user."""
        off = [name for name in NAMES if is_event_off(self._repository, name)]
        notes = [
            f"Git's setting hook.{name}.enabled turns that hook off. Unset it." for name in off
        ]
        if all(map(self._is_last_in_config, NAMES)):
            return ["No hook was installed: git's config runs truegreen already."]
        return [*(self.advice() or self._write()), *notes]

    def _write(self) -> list[str]:
        displaced = [
            name
            for name in NAMES
            if os.path.lexists(self.folder / name) and not self._is_ours(name)
        ]
        for name in displaced:
            self._set_aside(name)
        if self._earlier.exists():
            self._link_neighbours()
        for name in NAMES:
            write_atomically(self.folder / name, _script(name), 0o777)
        kept = (
            [f"Your own {', '.join(displaced)} moved to {self._earlier}, and runs first."]
            if displaced
            else []
        )
        if configured := [name for name in NAMES if configured_commands(self._repository, name)]:
            kept.append(
                f"The hooks that git's config sets for {', '.join(configured)} run before these."
            )
        return [f"Installed the hooks in {self.folder}.", *kept]

    def uninstall(self) -> list[str]:
        ours = [name for name in NAMES if self._is_ours(name)]
        for name in ours:
            if os.path.lexists(self._earlier / name):
                (self._earlier / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink()
        if self._earlier.exists() and all(
            path.is_symlink() and path.name not in NAMES for path in self._earlier.iterdir()
        ):
            remove(self._earlier)
        said = (
            f"Removed the hooks from {self.folder}."
            if ours
            else f"There is no hook of truegreen's in {self.folder}."
        )
        if left := [name for name in NAMES if any(self._calls_in_config(name))]:
            return [
                said,
                f"Git's config still runs truegreen at {', '.join(left)}. See `git hook list {left[0]}`.",
            ]
        return [said]

    def _calls_in_config(self, name: str) -> list[bool]:
        """For each hook that git's config sets for this event, whether it runs truegreen."""
        commands = configured_commands(self._repository, name)
        return [
            bool(re.search(rf"^[^#]*truegreen hook run {name}\b", command)) for command in commands
        ]

    def _is_last_in_config(self, name: str) -> bool:
        """A hook that runs after ours could stage files that were not checked. The one in the folder runs last."""
        calls = self._calls_in_config(name)
        if name == "pre-push":
            return any(calls)
        return calls[-1:] == [True] and not os.access(self.folder / name, os.X_OK)

    def _is_ours(self, name: str) -> bool:
        return _SIGNATURE in self._text(name)

    def calls_us(self, name: str) -> bool:
        """Whether git would run the hook, and it is ours or has been given the line that `advice` asks for."""
        if is_event_off(self._repository, name):
            return False
        if self._is_last_in_config(name):
            return True
        root = self._repository.root
        configs = (*_LEFTHOOK_CONFIGS, "package.json", ".pre-commit-config.yaml")
        places = [
            self.folder / name,
            self.folder.parent / name,
            *(root / config for config in configs),
        ]
        text = b"\n".join(map(_content, [*places, *_simple_git_hooks_files(root)])).decode(
            errors="replace"
        )
        entry = r"|id: truegreen\b" * (name != "pre-push")
        has_line = re.search(rf"(?m)^[^#\n]*(truegreen hook run {name}{entry})", text)
        return os.access(self.folder / name, os.X_OK) and bool(self._is_ours(name) or has_line)

    def advice(self) -> list[str]:
        """What to add by hand, where the folder is not ours to write to."""
        root = self._repository.root
        if any(
            b"lefthook" in self._text(name) and not self._is_ours(name) for name in NAMES
        ) or any((root / name).exists() for name in _LEFTHOOK_CONFIGS):
            lead = "No hook was installed: lefthook would overwrite it. Add these to its config, each as the last job:"
            return [lead, *map(_lefthook_line, NAMES)]
        if _uses_simple_git_hooks(root):
            lead = "No hook was installed: simple-git-hooks would overwrite it. End each of its commands with ours:"
            return [
                lead,
                *(f'  "{name}": "... && truegreen hook run {name} \\"$@\\""' for name in NAMES),
            ]
        if self.folder.name == "_":
            why, folder = "husky writes that folder anew at each install", self.folder.parent
        elif (root / ".husky").is_dir() and not self._scope:
            why, folder = "husky turns that folder off when it is installed", root / ".husky"
        elif self._scope in ("global", "system"):
            why, folder = "all your repositories share that folder", self.folder
        elif self._repository.tracks(self.folder):
            why, folder = (
                "that folder is committed, and our hook holds paths of this machine",
                self.folder,
            )
        elif self.folder.exists() and not self.folder.is_dir():
            raise Refusal(
                Diagnostic(
                    "hooks-off",
                    f"core.hooksPath is {self.folder}, which turns hooks off",
                    "Unset it.",
                )
            )
        elif {root, self._repository.common_dir, *self._repository.other_worktrees()}.isdisjoint(
            self.folder.parents
        ):
            why, folder = "it lies outside this repository, so others may share it", self.folder
        else:
            return []
        lines = [f'  {folder / name}:  truegreen hook run {name} "$@"' for name in NAMES]
        return [
            f"No hook was installed in {self.folder}: {why}. End each of these files with its line:",
            *lines,
            "A new file must begin with #!/bin/sh, and be executable. `truegreen doctor` tells whether git runs them.",
        ]

    def _text(self, name: str) -> bytes:
        return _content(self.folder / name)

    def _set_aside(self, name: str) -> None:
        """Nothing is overwritten: a hook that was set aside before, and has since been replaced, stays as `.old`."""
        self._earlier.mkdir(exist_ok=True)
        if os.path.lexists(self._earlier / name):
            (self._earlier / name).rename(self._earlier / f"{name}.{os.urandom(3).hex()}.old")
        (self.folder / name).rename(self._earlier / name)
        legacy = f"{name}.legacy"  # pre-commit's name for a hook of ours that it displaced.
        if self._is_ours(legacy):
            (self.folder / legacy).unlink()

    def _link_neighbours(self) -> None:
        """An earlier hook may source a file beside it."""
        for name in os.listdir(self.folder):
            if (
                name not in NAMES
                and not name.endswith(".sample")
                and not os.path.lexists(self._earlier / name)
            ):
                (self._earlier / name).symlink_to(self.folder / name)


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""


def _simple_git_hooks_files(root: Path) -> list[Path]:
    return [path for dot in ("", ".") for path in root.glob(f"{dot}simple-git-hooks.*js*")]


def _uses_simple_git_hooks(root: Path) -> bool:
    """Its config is a file of its own, or in the manifest: a table, or a file's path."""
    text = _content(root / "package.json")
    in_manifest = re.search(rb'"simple-git-hooks"\s*:\s*(\{|"[^"]*\.(json|[cm]?js)")', text)
    return bool(in_manifest or _simple_git_hooks_files(root))


def _lefthook_line(name: str) -> str:
    """lefthook skips a job when it finds no changed file, as in a push of another branch. So it is shown one."""
    remote, stdin = (' "{1}"', ", use_stdin: true") if name == "pre-push" else ("", "")
    job = f"run: 'truegreen hook run {name}{remote} # {{files}}', files: git rev-parse --git-path HEAD{stdin}"
    return f"  {name}: {{ jobs: [{{ {job} }}] }}"


def _script(name: str) -> str:
    variables = [
        variable for variable in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(variable)
    ]
    exports = "".join(
        f"export {variable}={shlex.quote(os.environ[variable])}; " for variable in variables
    )
    values = {
        "NAME": name,
        "PYTHON": shlex.quote(sys.executable),
        "PATH": shlex.quote(
            os.pathsep.join(
                filter(os.path.isabs, os.environ.get("PATH", os.defpath).split(os.pathsep))
            )
        ),
        "ENVIRONMENT": f'[ -n "$VIRTUAL_ENV$CONDA_PREFIX" ] || {{ {exports}}}' if exports else "",
    }
    return re.sub(
        r"@([A-Z]+)@",
        lambda match: values[match[1]],
        Path(__file__).with_name("hook.sh").read_text(),
    )
