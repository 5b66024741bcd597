"""The stop hook, with messages in the form that each agent sends."""

import json
import random

import pytest

from truegreen.features.stop.account import Account
from truegreen.features.stop.deciding import MOST_REFUSALS, Memory, decide
from truegreen.model.agents import AGENTS
from truegreen.model.verdict import Refusal
from truegreen.setup.agent_hooks import AgentSettings

TEST = 'import test from "node:test";\nimport assert from "node:assert";\ntest("adds", () => {{ {} }});\n'
GOOD = "const sum = 1 + 1; assert.equal(sum, 2); assert.ok(sum > 1, 'is big');"
STOP = {"session_id": "s", "hook_event_name": "Stop", "stop_hook_active": False}
# What each agent sends, and the answer that has it go on, less the text.
PROTOCOLS = {
    "claude-code": (STOP, {"decision": "block"}, "reason"),
    "codex": (
        STOP | {"session_id": "x", "turn_id": "t", "last_assistant_message": None},
        {"decision": "block"},
        "reason",
    ),
    "copilot": ({"sessionId": "p", "timestamp": 1, "stopReason": "end_turn"}, {"decision": "block"}, "reason"),
    "cursor": ({"conversation_id": "c", "status": "completed", "loop_count": 0}, {}, "followup_message"),
    "gemini": (STOP | {"session_id": "g", "hook_event_name": "AfterAgent"}, {"decision": "deny"}, "reason"),
}


def stop(project, *arguments, message=STOP):
    sent = "\ufeff" + json.dumps(message | {"cwd": str(project.root)})
    result = project.truegreen("hook", "run", "stop", *arguments, stdin=sent, cwd="..")
    assert result.code == 0, result.text
    return result.json


def test_an_agent_goes_on_until_the_tree_passes_or_it_gives_up(project):
    project.configure('[gates.unit]\nrunner = "node"\n').commit({"a.test.mjs": TEST.format(GOOD)})
    assert stop(project) == {}

    project.write({"a.test.mjs": TEST.format(GOOD.replace("1 + 1", "1 + 2"))})
    for name, (message, fields, key) in PROTOCOLS.items():
        answer = stop(project, name, message=message)
        text = answer.pop(key)
        assert answer == fields
        assert "x a.test.mjs:3 > adds" in text and "3 == 2" in text and "reproduce: " in text
    assert stop(project, "cursor", message={"conversation_id": "new", "status": "aborted"}) == {}
    [(key, notice)] = stop(project).items()
    assert key == "systemMessage" and "has not passed" in notice and "adds" in notice

    project.write({"a.test.mjs": TEST.format(GOOD.replace("assert.equal(sum, 2);", ""))})
    assert 'has lost an assertion from "adds"' in stop(project)["reason"]
    assert list(stop(project)) == ["systemMessage"]


def test_it_says_so_if_there_is_no_verdict(project):
    project.configure('[gates.slow]\nrun = "sleep 60"\n').commit()
    assert "ran out of time after 1 s" in stop(project, "codex", "1")["reason"]
    assert "config-syntax" in stop(project.configure("[gates"))["reason"]
    assert project.truegreen("hook", "run", "stop", stdin="[").code == 1
    assert project.truegreen("hook", "run", "stop", "nobody").code == 1


@pytest.mark.parametrize("seed", range(10))
def test_no_agent_is_kept_going_for_ever(seed):
    chance = random.Random(seed)
    memory = Memory()
    in_a_row = []
    for turn in range(200):
        faults = ["lead", "fault"] * chance.randrange(2)
        decision = decide(Account(subject=str(turn), faults=faults, weakened=[f"weakened: {turn}"]), memory)
        assert f"weakened: {turn}" in decision.for_user
        memory = decision.memory
        in_a_row = [*in_a_row, turn] if decision.for_agent else []
        assert len(in_a_row) <= MOST_REFUSALS


@pytest.mark.parametrize("name", AGENTS)
def test_installing_keeps_all_else_and_can_be_undone(tmp_path, name):
    agent = AGENTS[name]
    file = tmp_path / agent.settings
    AgentSettings(tmp_path, name).install()
    [ours] = json.loads(file.read_text())["hooks"][agent.event]
    assert f"truegreen hook run stop {name}" in json.dumps(ours)

    own = {"name": "Zoë", "hooks": {agent.event: [{"command": "own", "hooks": [{"command": "own"}]}], "Other": []}}
    text = (json.dumps(own, indent="\t", ensure_ascii=False) + "\n").replace("\n", "\r\n").encode()
    file.write_bytes(b"\xef\xbb\xbf" + text)
    for _ in range(2):
        AgentSettings(tmp_path, name).install()
    assert json.loads(file.read_text())["hooks"][agent.event] == [*own["hooks"][agent.event], ours]
    AgentSettings(tmp_path, name).uninstall()
    assert file.read_bytes() == text


@pytest.mark.parametrize("text", ["{} // Why", "[]", '{"hooks": {"Stop": 1}}', '{"a": 1, "a": 2}'])
def test_settings_that_would_lose_something_are_left_alone(tmp_path, text):
    file = tmp_path / ".claude/settings.json"
    file.parent.mkdir()
    file.write_text(text)
    with pytest.raises(Refusal) as refused:
        AgentSettings(tmp_path, "claude-code").install()
    assert "truegreen hook run stop claude-code" in refused.value.diagnostics[0].hint
    assert file.read_text() == text
