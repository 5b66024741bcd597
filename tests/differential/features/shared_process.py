"""Scenes for a JavaScript runner whose files share one process."""

from tests.differential.features import Feature
from tests.differential.features.javascript import MODULE, test_file
from tests.differential.files import Append, Swap

_FIRST, _SECOND = "tests/THIS-a.test.js", "tests/THIS-b.test.js"
_STATE = """
    export const modes = ["plain"];
    let mode = "plain";
    export function getMode() {
      return mode;
    }
    export function setMode(given) {
      mode = given;
    }
    function makeCounter() {
      let count = 0;
      return { add: () => (count += 1), read: () => count };
    }
    export const counter = makeCounter();
"""
_USES_STATE = 'import * as state from "../src/THIS-state.js";'


def _leak(name, look, leak):
    """The second file looks at a state of the process, and an edit makes other code leave it changed."""
    leaks = f'test("leaks", () => {{ {leak}; }});'
    return Feature(
        f"{name} in one process",
        {
            MODULE: f"{_USES_STATE}\nexport function work() {{\n  return 1001;\n}}",
            "src/THIS-state.js": _STATE,
            _FIRST: f"\n        {_USES_STATE}" + test_file("work", 1001),
            _SECOND: f'{_USES_STATE}\ntest("looks", () => assert.ok({look}));',
        },
        {
            "leak from a function": {MODULE: Swap("work() {", f"work() {{\n  {leak};")},
            "leak from a module's top level": {MODULE: Append(f"{leak};")},
            "leak from a test": {_FIRST: Append(leaks)},
            "leak from a new test": {"tests/THIS-0.test.js": f"{_USES_STATE}\n{leaks}"},
            "leak from a later test, as it is loaded": {"tests/THIS-z.test.js": f"{_USES_STATE}\n{leak};"},
            "leak from a later test, too late to matter": {"tests/THIS-z.test.js": f"{_USES_STATE}\n{leaks}"},
            "leak from a root hook": {"tests/THIS-z.test.js": f"{_USES_STATE}\nbefore(() => {{ {leak}; }});"},
        },
    )


SCENES = [
    _leak("an exported list", "state.modes.length === 1", 'state.modes.push("fancy")'),
    _leak("a module's variable", 'state.getMode() === "plain"', 'state.setMode("fancy")'),
    _leak("a closure", "state.counter.read() === 0", "state.counter.add()"),
    _leak("a global", "!globalThis.THIS", "globalThis.THIS = true"),
    _leak("a built-in prototype", "![].THIS", 'Object.defineProperty(Array.prototype, "THIS", { value: 1 })'),
    _leak("the environment", "!process.env.THIS", 'process.env.THIS = "fancy"'),
    Feature(
        "a test that leans on an earlier one in one process",
        {
            MODULE: "export const rate = () => 1001;",
            "src/THIS-state.js": _STATE,
            _FIRST: f"""
                {_USES_STATE}
                import {{ rate }} from "../src/THIS.js";
                test("sets", () => state.setMode(rate()));
            """,
            _SECOND: f'{_USES_STATE}\ntest("gets", () => assert.equal(state.getMode(), 1001));',
        },
        {
            "delete the earlier test": {_FIRST: None},
            "stop setting": {_FIRST: Swap("state.setMode(rate())", "void rate()")},
        },
    ),
]
