"""The hooks that git 2.54 and later take from its config. `core.hooksPath` has no say over them."""

from truegreen.git.git import fields
from truegreen.git.repository import Repository

_FROM_FOLDER = "hook from hookdir"


def hook_names(repository: Repository) -> list[str]:
    """Of all that are set up, for any event."""
    return [key[len("hook.") : -len(".event")] for key in repository.settings(r"^hook\..+\.event$")]


def hooks_off(repository: Repository) -> dict[str, str]:
    """Settings for a git that writes an index of ours. Git 2.54 can turn a hook off only by its name."""
    names = [
        name for name in hook_names(repository) if "=" not in name
    ]  # `git -c` would end the key there.
    return {f"hook.{name}.enabled": "false" for name in ("post-index-change", *names)}


def hooks_off_in_file(names: list[str]) -> str:
    """The lines of a repository's `config` that turn these off there."""
    quoted = (name.replace("\\", "\\\\").replace('"', '\\"') for name in names)
    return "".join(f'[hook "{name}"]\n\tenabled = false\n' for name in quoted)


def configured_commands(repository: Repository, event: str) -> list[str]:
    """What git runs at this event before the hook in its folder, in order. An older git knows no `hook list`."""
    listed = fields(repository.git.run("hook", "list", "-z", event, ok=(0, 1, 129)))
    commands = repository.settings(r"^hook\..+\.command$")
    # One that is turned off is listed with a word before its name.
    keys = (f"hook.{name}.command" for name in listed if name != _FROM_FOLDER)
    return [commands[key] for key in keys if key in commands]


def is_event_off(repository: Repository, event: str) -> bool:
    return (
        repository.git.text("config", "--type=bool", "--get", f"hook.{event}.enabled", ok=(0, 1))
        == "false"
    )
