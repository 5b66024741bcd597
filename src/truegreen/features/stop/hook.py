"""Takes an agent's message, has the working tree checked, and gives the answer."""

import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from truegreen.features.stop.account import (
    Account,
    account_of_refusal,
    account_of_run,
    account_of_timeout,
)
from truegreen.features.stop.deciding import Decision, Memory, decide
from truegreen.model.agents import Agent
from truegreen.model.plan import RunRecord
from truegreen.model.texts import text_of
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.model.words import plain
from truegreen.report.sections import Sections
from truegreen.state.codec import digest
from truegreen.state.files import write_atomically
from truegreen.state.folders import cache_home
from truegreen.state.secrets import SECRETS


class Message(Struct, frozen=True):
    """What matters of the object that an agent sends."""

    cwd: str | None = None
    # Each agent has its own name for its session.
    session_id: str | None = None
    conversation_id: str | None = None
    camel_session_id: str | None = msgspec.field(default=None, name="sessionId")
    # Cursor also calls the hook when the user has stopped the agent.
    status: str = "completed"


def read_message(sent: bytes) -> Message:
    """Raises `Refusal` if it is none. Nothing at all is as good as an empty one."""
    try:
        return msgspec.json.decode(text_of(sent).strip() or "{}", type=Message)
    except msgspec.DecodeError as error:
        message = f"standard input is not an agent's stop message: {error}"
        hint = "To check by hand, run `truegreen check`."
        raise Refusal(Diagnostic("stop-message", message, hint)) from error


def answer(
    agent: Agent,
    message: Message,
    seconds: float,
    check: Callable[[], RunRecord],
    sections_of: Callable[[RunRecord], Sections],
) -> str:
    """The line of JSON to send back. `check` judges the working tree, and may be interrupted."""
    if message.status != "completed":
        return "{}"
    if message.cwd and os.path.isdir(message.cwd):
        os.chdir(message.cwd)
    session = message.session_id or message.conversation_id or message.camel_session_id
    file = cache_home() / "stops" / digest(session or os.getcwd())
    decision = decide(_account(check, seconds, sections_of), _recall(file))
    # If this fails the hook does, and the agent stops. With no count it might never.
    write_atomically(file, msgspec.json.encode(decision.memory))
    return json.dumps(_in_protocol(agent, decision))


def _account(
    check: Callable[[], RunRecord], seconds: float, sections_of: Callable[[RunRecord], Sections]
) -> Account:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return account_of_run(SECRETS.hidden_in(check()), sections_of)
    except Refusal as refusal:
        return account_of_refusal(SECRETS.hidden_in(list(refusal.diagnostics)))
    except KeyboardInterrupt:
        seconds_left, _ = signal.getitimer(signal.ITIMER_REAL)
        if seconds_left:
            raise
        return account_of_timeout(seconds)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _recall(file: Path) -> Memory:
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(file.read_bytes(), type=Memory)
    return Memory()


def _in_protocol(agent: Agent, decision: Decision) -> dict[str, str]:
    fields = {}
    if decision.for_agent:
        fields = {**agent.refusal, agent.reason_key: "\n".join(map(plain, decision.for_agent))}
    if decision.for_user and agent.notice_key:
        fields[agent.notice_key] = "\n".join(map(plain, decision.for_user))
    return fields
