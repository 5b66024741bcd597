"""What a workflow is made of."""

import os
import re
import subprocess
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.project.installed.toolchain import user_path, which

Step = dict[str, object]


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The user's choices. The workflow's head keeps them for the next time that it is written."""

    shards: int = 1
    main: str = "all"
    branch: str | None = None
    source: str | None = None
    runs_on: str = "ubuntu-24.04"


def run(
    name: str, *lines: str, folder: str = "", when: str = "", env: dict[str, str] | None = None
) -> Step:
    step: Step = {
        "name": name,
        "if": when and expression(when),
        "working-directory": text(folder),
        "env": env,
    }
    return {key: value for key, value in step.items() if value} | {"run": "\n".join(lines)}


def uses(action: str, when: str = "", **inputs: object) -> Step:
    inputs = {name.replace("_", "-"): value for name, value in inputs.items() if value is not None}
    return {
        key: value
        for key, value in {"uses": action, "if": when and expression(when), "with": inputs}.items()
        if value
    }


def expression(code: str) -> str:
    return f"${{{{ {code} }}}}"


def from_repository(names: Iterable[str], prefix: str = "") -> dict[str, str]:
    return {name: expression(f"secrets.{prefix}{name} || vars.{prefix}{name}") for name in names}


def given(step: Step, variables: dict[str, str]) -> Step:
    """The step with those of these variables that the repository has. GitHub would make the others empty."""
    if not variables:
        return step
    unset = [f'[ -n "${name}" ] || unset {name}' for name in variables]
    own = step.get("env")
    env = variables | (own if isinstance(own, dict) else {})
    return step | {"env": env, "run": "\n".join([*unset, str(step["run"])])}


def text(value: str) -> str:
    """A name of the user's. GitHub evaluates `${{` wherever it stands, before any shell sees the quotes."""
    if "${{" in value or not value.isprintable():
        message = f"{value!r} cannot stand in a workflow as plain text"
        raise Refusal(
            Diagnostic("workflow-text", message, "Rename it, without `${{` or control characters.")
        )
    return value


def version_here(program: str, folder: Path) -> str | None:
    """Version managers choose by the folder that they are asked in. corepack must not download or pin anything."""
    if found := which(program, user_path()):
        env = os.environ | {"COREPACK_ENABLE_NETWORK": "0", "COREPACK_ENABLE_AUTO_PIN": "0"}
        with suppress(OSError, subprocess.SubprocessError):
            argv = [str(found), "--version"]
            answer = subprocess.check_output(
                argv,
                cwd=folder,
                env=env,
                stdin=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                timeout=60,
            )
            return number[0].decode() if (number := re.search(rb"\d+\.\d+\.\d+", answer)) else None
    return None
