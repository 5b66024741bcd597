"""The hooks that git 2.54 and later take from its config. `core.hooksPath` does not affect them."""

from truegreen.git.git import fields
from truegreen.git.repository import Repository
from truegreen.git.store import quoted

_FROM_FOLDER = "hook from hookdir"


def hook_names(repository: Repository) -> list[str]:
    """The names of all that are set up, for any event."""
    keys = repository.settings(r"^hook\..+\.event$")
    return [key.removeprefix("hook.").removesuffix(".event") for key in keys]


def hooks_off(repository: Repository) -> dict[str, str]:
    """Settings for a git that writes an index of ours. Git 2.54 turns hooks off only by name."""
    settings = {"hook.post-index-change.enabled": "false"}
    for name in hook_names(repository):
        if "=" not in name:  # `git -c` would end the key there.
            settings[f"hook.{name}.enabled"] = "false"
    return settings


def hooks_off_in_file(names: list[str]) -> str:
    """The lines of a repository's `config` that turn these off there."""
    return "".join(f"[hook {quoted(name)}]\n\tenabled = false\n" for name in names)


def configured_commands(repository: Repository, event: str) -> list[str]:
    """What git runs at this event before the hook in its folder, in order."""
    # An older git knows no `hook list`, and exits with 129.
    names = fields(repository.git.run("hook", "list", "-z", event, ok=(0, 1, 129)))
    settings = repository.settings(r"^hook\..+\.command$")
    commands = []
    for name in names:
        # One that is turned off is listed with a word before its name, and so is not found.
        key = f"hook.{name}.command"
        if name != _FROM_FOLDER and key in settings:
            commands.append(settings[key])
    return commands


def is_event_off(repository: Repository, event: str) -> bool:
    """Whether the config turns off every hook of this event."""
    key = f"hook.{event}.enabled"
    return repository.git.text("config", "--type=bool", "--get", key, ok=(0, 1)) == "false"
