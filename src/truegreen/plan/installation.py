"""Says what a pass needs of the installation, and whether this installation has it."""

from functools import cached_property
from typing import TYPE_CHECKING

from truegreen.context.gate import ResolvedGate
from truegreen.ledger.passes import FilePass
from truegreen.model.plan import Reason, Why
from truegreen.model.suite import Suite, TestFile
from truegreen.model.usage import Usage
from truegreen.plan import on_demand
from truegreen.project.installed.toolset import INSTALLATION

if TYPE_CHECKING:
    from truegreen.project.installed.stock import Stock


class Installation:
    """One gate's installed packages. None is looked at for a pass of this very installation."""

    def __init__(self, gate: ResolvedGate, suite: Suite) -> None:
        self._gate = gate
        # A type checker reads packages that no code names, and may remember them between runs.
        self._checks_types = {project.name for project in suite.projects if project.checks_types}
        # Stands for the whole of it. It is empty for a container, whose key has it in other parts.
        self.identity = gate.key.parts.get(INSTALLATION, "")

    def take_stock(self) -> "Stock | None":
        """Call this before tests run, since the user may install something else meanwhile."""
        return self._stock

    def needed_by(self, test: TestFile, usage: Usage) -> dict[str, str] | None:
        """The marks of the packages that a test depends on. None if it may depend on any."""
        may_use_any = usage.opaque or test.project in self._checks_types
        if usage.packages is None or (may_use_any and not usage.is_plain_prettier):
            return None
        if self._stock is None:
            return None
        return self._stock.needed_for([*usage.packages, *self._extended])

    def change_since(self, found: FilePass) -> Reason | None:
        """How the packages that a pass needs differ from those with which it was earned."""
        if found.installation == self.identity:
            return None
        if found.packages is None or self._stock is None:
            return Reason(Why.KEY_CHANGED, detail=INSTALLATION)
        if name := self._stock.first_changed(found.packages):
            return Reason(Why.PACKAGE, detail=name)
        return None

    @cached_property
    def _stock(self) -> "Stock | None":
        if not self.identity:
            return None
        return on_demand.take_stock(self._gate.toolset, self._gate.context.cache)

    @cached_property
    def _extended(self) -> list[str]:
        return sorted(on_demand.extended_packages(self._gate.context.tree))
