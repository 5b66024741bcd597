"""The steps that install Node and Python. The tree's own version file counts for more than this machine."""

from collections.abc import Iterator

from truegreen.git.tree import Tree
from truegreen.model.installs import NODE_VERSIONS, PYTHON_VERSIONS
from truegreen.model.paths import ancestors, child
from truegreen.project.installed.interpreters import Python
from truegreen.setup.workflow.parts import Step, text, uses


def node_step(tree: Tree, folder: str, version: str) -> Step:
    if file := _version_file(tree, folder, NODE_VERSIONS):
        return uses("actions/setup-node@v6", node_version_file=file)
    return uses("actions/setup-node@v6", node_version=version)


def interpreter_steps(tree: Tree, folder: str, python: Python, step_id: str) -> Iterator[Step]:
    """Not every release is built for every runner. The newest of its series then takes its place."""
    action = "actions/setup-python@v6"
    if file := _version_file(tree, folder, PYTHON_VERSIONS):
        wanted = uses(action, python_version_file=file)
    else:
        wanted = uses(action, python_version=python.version)
    yield wanted | {"id": step_id, "continue-on-error": True}
    yield uses(
        action,
        f"steps.{step_id}.outcome == 'failure'",
        python_version=python.series,
        allow_prereleases=True,
    )


def _version_file(tree: Tree, folder: str, names: tuple[str, ...]) -> str | None:
    paths = (child(above, name) for above in ancestors(folder) for name in names)
    return next((text(path) for path in paths if tree.find(path)), None)
