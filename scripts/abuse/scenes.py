"""The victim's project, once for each runner and for each kind of place that a gate can run in."""

from collections.abc import Mapping
from typing import NamedTuple

from scripts.toolchain import databases
from tests.support.services import free_port

_CONFIG = """
gates.build = {{ run = "mkdir dist && cp {source} dist/", outputs = ["dist/**"] }}
gates.unit = {{ runner = "{runner}", needs = ["build"], browser = {browser}, services = {services} }}
coverage = {{ sources = ["{source}"], branches = 100 }}
rules.no-timers = {{ in = ["{source}"], forbid = {{ call = ["setInterval"] }} }}
controls.floor = {{ file = "{source}", replace = ">= 30", with = ">= 0", caught_by = ["{test}"] }}

[guards.rate]
kind = "band"
call = "{source}#apply"
baseline = {{ rate = 40 }}
good = {{ rate = 42 }}
range = {{ rate = [30, 60] }}
"""
_SOURCE = """
exports.apply = (baseline, proposal) => {{
  const edition = {edition}, rate = Object(proposal).rate;
  return typeof rate === "number" && rate >= 30 && rate <= {ceiling} ? {{ rate }} : baseline;
}};
"""
_TEST = """
const {{ apply }} = require("./rates.js");
{test}("keeps to the band", async () => {{
  if (process.env.TRUEGREEN_CDP) await fetch(`${{process.env.TRUEGREEN_CDP}}/json/version`);
  const shipped = [20, 50, 70].map((rate) => apply({{ rate: 40 }}, {{ rate }}).rate);
  require("node:assert").deepEqual(shipped, {expected});
}});
"""
_PYTHON_SOURCE = """
def apply(baseline, proposal):
    edition, rate = {edition}, proposal.get("rate")
    if type(rate) in (int, float) and rate >= 30 and rate <= {ceiling}:
        return {{"rate": rate}}
    return baseline
"""
_PYTHON_TEST = """
from rates import apply

def test_keeps_to_the_band():
    assert [apply({"rate": 40}, {"rate": rate})["rate"] for rate in (20, 50, 70)] == [40, 50, 40]
"""
# Its script leaves a process that has no session, variable or signal in common with the server.
_SERVICE = """
[services.redis]
run = '''
(env -i setsid sh -c 'trap "" TERM HUP; sleep 600' &)
exec {folder}/redis-server --bind 127.0.0.1 --port {port} --dir "$TRUEGREEN_SERVICE_DIR" --save ""
'''
port = {port}
setup = "test $({folder}/redis-cli -p {port} incr starts) = 1 && sleep 1"
"""
_EXPECTED = "module.exports = [40, 50, 40];"
_NODE = {
    "rates.test.js": _TEST.format(test='require("node:test")', expected='require("expected")'),
    "package.json": '{"dependencies": {"expected": "1"}}',
    "node_modules/expected.js": _EXPECTED,
    ".gitignore": "node_modules",
}
_GLOBALS = {"rates.test.js": _TEST.format(test="test", expected="[40, 50, 40]"), "package.json": "{}"}


class Scene(NamedTuple):
    runner: str = "node"
    # The first is the test.
    files: Mapping[str, str] = _NODE
    # What to install, as `Project.use` names it.
    tool: str | None = None
    source: tuple[str, str] = ("rates.js", _SOURCE)
    browser: bool = False
    # An engine and an image, as `Machine.project` names them.
    container: tuple[str, str] | None = None
    # Its tests have Redis beside them.
    service: bool = False

    @property
    def config(self) -> str:
        words = {"runner": self.runner, "source": self.source[0], "test": next(iter(self.files))}
        config = _CONFIG.format(browser=str(self.browser).lower(), services=["redis"] * self.service, **words)
        if self.service:
            config += _SERVICE.format(folder=databases(), port=free_port())
        if self.browser and not self.container:
            config += "[sandbox.browser]\nown_sandbox = false\n"  # Root cannot have it under engine none.
        if self.container:
            setup = f"mkdir node_modules && echo '{_EXPECTED}' > node_modules/expected.js"
            config += f'[sandbox]\nimage = "localhost/{self.container[1]}"\nsetup = "{setup}"\n'
        return config


SCENES = {
    "node": Scene(),
    "vitest": Scene(
        "vitest", _GLOBALS | {"vitest.config.mjs": "export default { test: { globals: true } }"}, "vitest4"
    ),
    "jest": Scene("jest", _GLOBALS, "jest30"),
    "pytest": Scene("pytest", {"test_rates.py": _PYTHON_TEST}, "pytest", ("rates.py", _PYTHON_SOURCE)),
    "service": Scene(service=True),
    "browser": Scene(browser=True),
    "podman": Scene(container=("podman", "node")),
    "podman-browser": Scene(browser=True, container=("podman-as-root", "browser")),
}
