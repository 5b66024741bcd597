"""The coding agents that have a stop hook: where each is told of one, and how one answers."""

from msgspec import Struct

# How long the agent is told to wait, and how long the check may take within that.
AGENT_WAITS_SECONDS = 600
CHECK_SECONDS = 570


class Agent(Struct, frozen=True, kw_only=True):
    """One agent's protocol. All of them send a JSON object, and take one back."""

    # Its settings for one repository, and what a new such file must have.
    settings: str
    preamble: dict[str, int] = {}
    # The list in their `hooks` table.
    event: str
    # Each item of that list is a group, with `hooks` of its own.
    has_groups: bool
    command_key: str = "command"
    timeout_key: str = "timeout"
    timeout: int = AGENT_WAITS_SECONDS

    # An answer with these fields has it go on. It reads the text under `reason_key`.
    refusal: dict[str, str]
    reason_key: str = "reason"
    # A text under this key is shown to the user.
    notice_key: str | None


_BLOCK = {"decision": "block"}
AGENTS = {
    "claude-code": Agent(
        settings=".claude/settings.json",
        event="Stop",
        has_groups=True,
        refusal=_BLOCK,
        notice_key="systemMessage",
    ),
    "codex": Agent(
        settings=".codex/hooks.json",
        event="Stop",
        has_groups=True,
        refusal=_BLOCK,
        notice_key="systemMessage",
    ),
    "copilot": Agent(
        settings=".github/hooks/truegreen.json",
        preamble={"version": 1},
        event="agentStop",
        has_groups=False,
        command_key="bash",
        timeout_key="timeoutSec",
        refusal=_BLOCK,
        notice_key=None,
    ),
    "cursor": Agent(
        settings=".cursor/hooks.json",
        preamble={"version": 1},
        event="stop",
        has_groups=False,
        refusal={},
        reason_key="followup_message",
        notice_key=None,
    ),
    "gemini": Agent(
        settings=".gemini/settings.json",
        event="AfterAgent",
        has_groups=True,
        timeout=AGENT_WAITS_SECONDS * 1000,
        refusal={"decision": "deny"},
        notice_key="systemMessage",
    ),
}
