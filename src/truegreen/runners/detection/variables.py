"""The variables that a project's own test script gives its runner."""

from truegreen.model.runner_spec import RunnerSpec
from truegreen.project.detection.layout import Layout
from truegreen.project.detection.packages import Package
from truegreen.project.detection.python_variables import python_variables
from truegreen.project.detection.scripts import NeedsShell, Variable
from truegreen.project.manifests import JS_MANIFEST_PATTERNS
from truegreen.runners.detection.invocations import gate_for
from truegreen.runners.detection.python import STARTS


def script_variables(layout: Layout, folder: str, runner: RunnerSpec) -> dict[str, Variable]:
    """Each by its name. There are none unless the script starts the runner exactly once."""
    if runner.name in STARTS:
        return python_variables(layout, folder, STARTS[runner.name])
    try:
        gates = [gate_for(layout, folder, step) for step in Package(layout, folder).test_steps()]
    except NeedsShell:
        return {}
    own = [gate for gate in filter(None, gates) if gate.runner == runner.name]
    if len(own) != 1:
        return {}
    manifest = layout.files_in(folder, "|".join(JS_MANIFEST_PATTERNS))[0]
    return {name: Variable(value, manifest) for name, value in own[0].set_env.items()}
