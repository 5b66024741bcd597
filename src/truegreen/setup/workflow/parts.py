"""What a workflow is made of."""

from collections.abc import Iterable

from msgspec import Struct

from truegreen.config.gates import Gate
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolset import Toolset

Step = dict[str, object]
Job = dict[str, object]


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The user's choices. The workflow's head keeps them for the next time that it is written."""

    shards: int = 1
    main: str = "all"
    branch: str | None = None
    source: str | None = None
    runs_on: str = "ubuntu-24.04"


class HostGate(Struct, frozen=True):
    """A gate that runs outside a container, with what it is given on this machine."""

    gate: Gate
    toolset: Toolset


def run(
    name: str, *lines: str, folder: str = "", when: str = "", env: dict[str, str] | None = None
) -> Step:
    """A step that runs these lines in a shell."""
    step: Step = {"name": name}
    if when:
        step["if"] = expression(when)
    if folder:
        step["working-directory"] = plain_text(folder)
    if env:
        step["env"] = env
    step["run"] = "\n".join(lines)
    return step


def uses(action: str, when: str = "", **inputs: object) -> Step:
    """A step that uses an action. An input's underscores become hyphens, and None leaves it out."""
    step: Step = {"uses": action}
    if when:
        step["if"] = expression(when)
    given = {name.replace("_", "-"): value for name, value in inputs.items() if value is not None}
    if given:
        step["with"] = given
    return step


def expression(code: str) -> str:
    """Text that GitHub replaces with the value of `code`."""
    return "${{ " + code + " }}"


def from_repository(names: Iterable[str], prefix: str = "") -> dict[str, str]:
    """Variables that take their values from the repository's secrets, or else its variables."""
    return {name: expression(f"secrets.{prefix}{name} || vars.{prefix}{name}") for name in names}


def with_variables(step: Step, variables: dict[str, str]) -> Step:
    """The step with those of the variables that the repository has.

    GitHub would make the others empty, which is not the same as unset.
    """
    if not variables:
        return step
    env = dict(variables)
    own = step.get("env")
    if isinstance(own, dict):
        env |= own
    unset = [f'[ -n "${name}" ] || unset {name}' for name in variables]
    return step | {"env": env, "run": "\n".join([*unset, str(step["run"])])}


def plain_text(value: str) -> str:
    """A name of the user's, which is refused unless GitHub will take it as it stands.

    GitHub evaluates `${{` wherever it stands, before any shell sees the quotes.
    """
    if "${{" in value or not value.isprintable():
        message = f"{value!r} cannot stand in a workflow as plain text"
        hint = "Rename it, without `${{` or control characters."
        raise Refusal(Diagnostic("workflow-text", message, hint))
    return value
