"""Installs and removes the git hooks, around whatever is there already."""

import os
import re
import shlex
import sys
from pathlib import Path

from truegreen.git.hooks import configured_commands, is_event_off
from truegreen.git.repository import Repository
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.setup.hook_managers import (
    Manager,
    content_of,
    has_lefthook_config,
    has_simple_git_hooks_config,
    is_pre_commits,
    lefthook_advice,
    managers,
    runs_truegreen,
    simple_git_hooks_advice,
)
from truegreen.state.files import remove, write_atomically

NAMES = ("pre-commit", "pre-merge-commit", "pre-push")
# Hooks that are installed already are known by this, so it must not change.
_SIGNATURE = b"Written by `truegreen hook install`"
_TEMPLATE = Path(__file__).with_name("hook.sh")
_ENVIRONMENT_VARIABLES = ("VIRTUAL_ENV", "CONDA_PREFIX")


class Hooks:
    """One repository's hooks. A hook of the user's is moved aside and still runs, before ours."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self.folder, self._config_scope = repository.hooks_folder()
        # Beside the hooks folder, an earlier hook keeps its own name and its relative paths.
        self._earlier = self.folder.with_name(f"{self.folder.name}.before-truegreen")
        self._managers = managers(repository, self.folder, NAMES)

    def install(self) -> list[str]:
        """Writes the hooks, if the folder is ours to write to. Returns what to tell the user."""
        if all(self._runs_us_from_config(name) for name in NAMES):
            return ["No hook was installed: git's config runs truegreen already."]
        for manager in self._managers:
            if manager.events == set(NAMES):
                lead = f"No hook was installed: truegreen is in the config of {manager.name}."
                return [lead, *self.remedies()]
        lines = self.advice()
        if not lines:
            lines = self._write()
        for name in NAMES:
            if is_event_off(self._repository, name):
                lines.append(_unset_advice(name))
        return lines

    def uninstall(self) -> list[str]:
        """Removes our hooks, and puts the earlier ones back. Returns what to tell the user."""
        ours = [name for name in NAMES if self._is_ours(name)]
        for name in ours:
            if os.path.lexists(self._earlier / name):
                (self._earlier / name).replace(self.folder / name)
            else:
                (self.folder / name).unlink()
        if self._earlier.exists() and all(map(_is_neighbour_link, self._earlier.iterdir())):
            remove(self._earlier)

        if ours:
            lines = [f"Removed the hooks from {self.folder}."]
        else:
            lines = [f"There is no hook of truegreen's in {self.folder}."]
        if left := [name for name in NAMES if self._is_in_config(name)]:
            lines.append(
                f"Git's config still runs truegreen at {', '.join(left)}."
                f" See `git hook list {left[0]}`."
            )
        return lines

    def caller_at(self, name: str) -> str | None:
        """What has git run truegreen at this event, in words. None if nothing does."""
        if is_event_off(self._repository, name):
            return None
        if self._runs_us_from_config(name):
            return "git's config"
        hook = self.folder / name
        if not os.access(hook, os.X_OK):
            return None
        if self._is_ours(name) or runs_truegreen(content_of(hook).decode(errors="replace"), name):
            return f"the hooks in {self.folder}"
        if is_pre_commits(hook) and self._is_ours(f"{name}.legacy"):
            return "pre-commit"  # It has displaced our hook, and runs that first.
        for manager in self._managers:
            if name in manager.events and manager.is_started_by(hook):
                return manager.name
        return None

    def remedies(self) -> list[str]:
        """What to do so that git runs truegreen at every event. It is empty if git does."""
        missing = {name for name in NAMES if self.caller_at(name) is None}
        off = [name for name in NAMES if is_event_off(self._repository, name)]
        lines = [_unset_advice(name) for name in off]
        missing.difference_update(off)
        for manager in self._managers:
            if missing & manager.events:
                lines.append(_activation_advice(manager))
                missing -= manager.events
        if missing:
            lines.append("Run `truegreen hook install`.")
        return lines

    def advice(self) -> list[str]:
        """What to add by hand. It is empty if the folder is ours to write to."""
        root = self._repository.root
        if has_lefthook_config(root) or any(self._is_lefthooks(name) for name in NAMES):
            return lefthook_advice(NAMES)
        if has_simple_git_hooks_config(root):
            return simple_git_hooks_advice(NAMES)
        if self.folder.name == "_":
            why = "husky writes that folder anew at each install"
            return self._lines_to_add(self.folder.parent, why)
        if (root / ".husky").is_dir() and not self._config_scope:
            why = "husky turns that folder off when it is installed"
            return self._lines_to_add(root / ".husky", why)
        if shared := self._why_shared():
            return self._lines_to_add(self.folder, shared)
        return []

    def _why_shared(self) -> str | None:
        """Why others may use the folder too. Raises `Refusal` if it is no folder at all."""
        repository = self._repository
        if self._config_scope in ("global", "system"):
            return "all your repositories share that folder"
        if repository.tracks(self.folder):
            return "that folder is committed, and our hook holds paths of this machine"
        if self.folder.exists() and not self.folder.is_dir():
            message = f"core.hooksPath is {self.folder}, which turns hooks off"
            raise Refusal(Diagnostic("hooks-off", message, "Unset it."))
        own = {repository.root, repository.common_dir, *repository.other_worktrees()}
        if own.isdisjoint(self.folder.parents):
            return "it lies outside this repository, so others may share it"
        return None

    def _lines_to_add(self, folder: Path, why: str) -> list[str]:
        lead = f"No hook was installed in {self.folder}: {why}."
        lines = [f"{lead} End each of these files with its line:"]
        lines += [f'  {folder / name}:  truegreen hook run {name} "$@"' for name in NAMES]
        lines.append(
            "A new file must begin with #!/bin/sh, and be executable."
            " `truegreen doctor` tells whether git runs them."
        )
        return lines

    def _write(self) -> list[str]:
        present = [name for name in NAMES if os.path.lexists(self.folder / name)]
        displaced = [name for name in present if not self._is_ours(name)]
        for name in displaced:
            self._set_aside(name)
        if self._earlier.exists():
            self._link_neighbours()
        for name in NAMES:
            write_atomically(self.folder / name, _script(name), 0o777)

        lines = [f"Installed the hooks in {self.folder}."]
        if displaced:
            names = ", ".join(displaced)
            lines.append(f"Your own {names} moved to {self._earlier}, and runs first.")
        if configured := [name for name in NAMES if configured_commands(self._repository, name)]:
            names = ", ".join(configured)
            lines.append(f"The hooks that git's config sets for {names} run before these.")
        return lines

    def _set_aside(self, name: str) -> None:
        """Nothing is overwritten: a hook that was set aside before stays, as `.old`."""
        self._earlier.mkdir(exist_ok=True)
        if os.path.lexists(self._earlier / name):
            (self._earlier / name).rename(self._earlier / f"{name}.{os.urandom(3).hex()}.old")
        (self.folder / name).rename(self._earlier / name)
        legacy = f"{name}.legacy"  # pre-commit's name for a hook of ours that it displaced.
        if self._is_ours(legacy):
            (self.folder / legacy).unlink()

    def _link_neighbours(self) -> None:
        """An earlier hook may source a file that lay beside it."""
        for name in os.listdir(self.folder):
            if name in NAMES or name.endswith(".sample"):
                continue
            if not os.path.lexists(self._earlier / name):
                (self._earlier / name).symlink_to(self.folder / name)

    def _is_ours(self, name: str) -> bool:
        return _SIGNATURE in content_of(self.folder / name)

    def _is_lefthooks(self, name: str) -> bool:
        return b"lefthook" in content_of(self.folder / name) and not self._is_ours(name)

    def _is_in_config(self, name: str) -> bool:
        """Whether any of the hooks that git's config sets for this event runs truegreen."""
        commands = configured_commands(self._repository, name)
        return any(runs_truegreen(command, name) for command in commands)

    def _runs_us_from_config(self, name: str) -> bool:
        """Whether git's config runs truegreen, where nothing can undo the check.

        A hook that runs after ours could stage files that were not checked, and the hook in the
        folder runs after those in the config.
        """
        if name == "pre-push":
            return self._is_in_config(name)
        commands = configured_commands(self._repository, name)
        if not commands or os.access(self.folder / name, os.X_OK):
            return False
        return runs_truegreen(commands[-1], name)


def _unset_advice(name: str) -> str:
    return f"Git's setting hook.{name}.enabled turns that hook off. Unset it."


def _activation_advice(manager: Manager) -> str:
    return f"{manager.activation}: its config has truegreen, but git does not run it here yet."


def _is_neighbour_link(path: Path) -> bool:
    return path.is_symlink() and path.name not in NAMES


def _script(name: str) -> str:
    """The hook's text. It remembers this shell's Python and PATH, which a GUI's git may lack."""
    folders = os.environ.get("PATH", os.defpath).split(os.pathsep)
    path = os.pathsep.join(folder for folder in folders if os.path.isabs(folder))
    values = {
        "NAME": name,
        "PYTHON": shlex.quote(sys.executable),
        "PATH": shlex.quote(path),
        "ENVIRONMENT": _environment_line(),
    }
    return re.sub(r"@([A-Z]+)@", lambda match: values[match[1]], _TEMPLATE.read_text())


def _environment_line() -> str:
    """Names this shell's Python environment, for a commit from where none is active."""
    exports = ""
    for variable in _ENVIRONMENT_VARIABLES:
        if value := os.environ.get(variable):
            exports += f"export {variable}={shlex.quote(value)}; "
    if not exports:
        return ""
    return '[ -n "$VIRTUAL_ENV$CONDA_PREFIX" ] || { ' + exports + "}"
