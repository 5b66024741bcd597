"""Puts the stop hook into a coding agent's settings for one repository, and takes it out."""

import json
import re
import stat
from pathlib import Path
from typing import Any

from truegreen.model.agents import AGENTS
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.state.files import write_atomically

_COMMAND = "truegreen hook run stop"
_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)


class AgentSettings:
    """One agent's settings file. All else that it holds is kept, in its order."""

    def __init__(self, root: Path, name: str) -> None:
        """Raises `Refusal` for a file that could not be written back as it is."""
        self._name = name
        self._agent = AGENTS[name]
        self._path = (root / self._agent.settings).resolve()
        if not self._path.is_relative_to(root.resolve()):
            raise self._refusal("it leads out of this repository, so others may share it")
        self._text = ""
        self._document: dict[str, Any] = dict(self._agent.preamble)
        try:
            if self._path.exists():
                self._text = self._path.read_bytes().decode("utf-8-sig")
            if self._text.strip():
                self._document = json.loads(self._text, object_pairs_hook=_without_twins)
        except ValueError as error:
            raise self._refusal(f"it is not plain JSON: {error}") from error
        self._entries = self._find_entries()

    def install(self) -> list[str]:
        """Add the hook, unless it is there. Returns what to tell the user."""
        if any(map(self._runs_us, self._entries)):
            return [f"{self._agent.settings} runs truegreen already."]
        self._entries.append(self._entry())
        self._write()
        return [
            f"Added the stop hook to {self._agent.settings}.",
            f"It runs `truegreen` from the agent's PATH. {self._name} may ask you to trust it.",
        ]

    def uninstall(self) -> list[str]:
        """Remove the hook, and what held nothing else. Returns what to tell the user."""
        if not any(map(self._runs_us, self._entries)):
            return [f"There is no hook of truegreen's in {self._agent.settings}."]
        for entry in list(filter(self._runs_us, self._entries)):
            others = [hook for hook in _hooks_in(entry) if not self._runs_us(hook)]
            if others:
                entry["hooks"] = others
            else:
                self._entries.remove(entry)
        if not self._entries:
            del self._document["hooks"][self._agent.event]
        if not self._document["hooks"] and not self._agent.preamble:
            del self._document["hooks"]
        self._write()
        return [f"Removed the stop hook from {self._agent.settings}."]

    def _find_entries(self) -> list[Any]:
        event = self._agent.event
        if isinstance(self._document, dict):
            hooks = self._document.setdefault("hooks", {})
            if isinstance(hooks, dict) and isinstance(hooks.setdefault(event, []), list):
                entries: list[Any] = hooks[event]
                return entries
        raise self._refusal(f"its hooks.{event} is no list")

    def _entry(self) -> dict[str, object]:
        agent = self._agent
        hook: dict[str, object] = {
            "type": "command",
            agent.command_key: f"{_COMMAND} {self._name}",
            agent.timeout_key: agent.timeout,
        }
        if agent.has_groups:
            return {"hooks": [hook]}
        return hook

    def _runs_us(self, entry: object) -> bool:
        if not isinstance(entry, dict):
            return False
        if _COMMAND in str(entry.get(self._agent.command_key)):
            return True
        return any(map(self._runs_us, _hooks_in(entry)))

    def _write(self) -> None:
        indent = "  "
        if found := _INDENT.search(self._text):
            indent = found[1]
        text = json.dumps(self._document, indent=indent, ensure_ascii=False) + "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        mode = 0o666
        if self._path.exists():
            mode = stat.S_IMODE(self._path.stat().st_mode)
        write_atomically(self._path, text.encode(errors="backslashreplace"), mode)

    def _refusal(self, cause: str) -> Refusal:
        message = f"this file was left as it is, since {cause}"
        hint = f"Edit its hooks.{self._agent.event} by hand. Ours is {json.dumps(self._entry())}"
        return Refusal(Diagnostic("agent-settings", message, hint, self._agent.settings))


def _hooks_in(entry: dict[str, Any]) -> list[object]:
    hooks = entry.get("hooks")
    if isinstance(hooks, list):
        return hooks
    return []


def _without_twins(pairs: list[tuple[str, object]]) -> dict[str, object]:
    table = dict(pairs)
    if len(table) < len(pairs):
        raise ValueError("it has a key twice")
    return table
