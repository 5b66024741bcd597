"""Fails a check whose tests run too few of the changed lines."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import structs

from truegreen.check.changed_sources import changed_sources
from truegreen.check.stage import Stage, StageFindings
from truegreen.check.turns import Turns
from truegreen.config.coverage import Coverage
from truegreen.config.globs import literal
from truegreen.context.bases import Base
from truegreen.context.tree import TreeContext
from truegreen.execute.running import Executor
from truegreen.features.coverage.builds import built_artifacts
from truegreen.features.coverage.change.choosing import batches
from truegreen.features.coverage.change.lines import ChangedLines, judge_lines
from truegreen.features.coverage.change.sample import run_sample
from truegreen.features.coverage.change.shortfall import is_reached, shortfall
from truegreen.features.coverage.denominator import generated_among
from truegreen.features.coverage.measure import measure
from truegreen.features.coverage.measurement import NoReport
from truegreen.features.coverage.reconcile import read_layers
from truegreen.features.coverage.source_files import code_among
from truegreen.ledger.passes import GatePass
from truegreen.model.captures import Layer
from truegreen.model.verdict import Diagnostic, Verdict
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest


class CoveredStage(Stage):
    """Once the gates have passed, it runs tests again until enough lines are shown to be run."""

    def __init__(self, context: TreeContext, percent: float, base: Base) -> None:
        self._context = context
        self._percent = percent
        self._base = base
        self._config = context.policy.coverage or Coverage(sources=("**",))
        self._findings = StageFindings()

    def after_gates(self, turns: Turns, executor: Executor) -> None:
        """A tree that has met the target against this base need not show it again."""
        has_failed = turns.waiting or any(turn.blocks for turn in turns.taken.values())
        if executor.run is None or has_failed:
            return
        ledger = self._context.ledger
        key = self._key(turns)
        trees = [digest(self._context.tree.id, self._base.tree.id)]
        reuses = all(turn.gate.reuses for turn in turns.taken.values())
        if reuses and not self._context.request.all and ledger.gate_passes(key, trees):
            return
        # Whatever ends the work early leaves the check without this evidence.
        self._findings = StageFindings(problems=[_unfinished("they were stopped")])
        if executor.cancel.is_set():
            return
        try:
            self._findings = self._judge(turns, executor)
        except NoReport as error:
            self._findings = StageFindings(problems=error.diagnostics)
        if reuses and self._findings == StageFindings():
            ledger.add_gate_pass(key, trees, GatePass())

    def findings(self, turns: Turns) -> StageFindings:
        """The lines that no test runs, if they are too many."""
        return self._findings

    def _key(self, turns: Turns) -> str:
        keys = sorted(turn.gate.key.value for turn in turns.taken.values())
        return digest("covered", code_digest("features/coverage"), keys)

    def _judge(self, turns: Turns, executor: Executor) -> StageFindings:
        assert executor.run
        context = self._context
        found = changed_sources(context, turns.taken.values(), self._base.changes)
        changed = self._changed_lines(found.paths)
        if not changed:
            return StageFindings()
        lines = self._measured(changed, found.test_lines, [], turns)
        if is_reached(lines, self._percent):
            return StageFindings()

        config = structs.replace(self._config, sources=tuple(map(literal, changed)))
        names = [name for name in context.policy.layers if name in turns.lineup.roles]
        layers: list[tuple[Path, Layer]] = []
        missing: list[Diagnostic] = []
        # The captures hold the texts of scripts, so none stays in the run directory.
        with TemporaryDirectory(dir=executor.run.path) as scratch:
            for number, batch in enumerate(batches(turns, names, changed, self._base.changes)):
                into = Path(scratch, str(number))
                into.mkdir()
                ran = run_sample(context, executor, config, batch, into)
                if problem := _why_unusable(ran, list(batch), executor.run.path):
                    return StageFindings(problems=[problem])
                folders = {name: [into / name] for name in batch if (into / name).exists()}
                more, more_missing = read_layers(folders, context.tree.id)
                layers += more
                missing += more_missing
                lines = self._measured(changed, found.test_lines, layers, turns)
                if is_reached(lines, self._percent):
                    return StageFindings()
        if missing:
            return StageFindings(problems=missing)
        return StageFindings(failures=shortfall(lines, self._percent))

    def _changed_lines(self, paths: set[str]) -> dict[str, set[int]]:
        tree = self._context.tree
        globs = self._context.policy.change.sources or self._config.sources
        code = code_among(globs, paths.intersection(tree.blobs).difference(tree.links))
        counted = set(code) - generated_among(self._context, self._config, code)
        if not counted:
            return {}
        lines = tree.changed_lines(self._base.tree)
        return {path: lines[path] for path in sorted(counted) if path in lines}

    def _measured(
        self,
        changed: Mapping[str, set[int]],
        test_lines: Mapping[str, set[int]],
        layers: Sequence[tuple[Path, Layer]],
        turns: Turns,
    ) -> list[ChangedLines]:
        """Raises `NoReport` if a source or a capture cannot be read."""
        context = self._context
        artifacts = [one for one in self._config.artifacts if one.build in turns.outputs]
        paths = set(changed)
        if artifacts:  # A build is held to all of its sources.
            paths.update(code_among(self._config.sources, context.tree.blobs))
            paths -= generated_among(context, self._config, paths)
        measured = measure(
            context.tree,
            sorted(paths),
            layers,
            artifacts=built_artifacts(context, artifacts, turns.outputs),
            test_lines=test_lines,
            python_exclusions=self._config.python_exclusions,
            cache=context.cache,
        )
        if measured.faults:
            raise NoReport(measured.faults)
        lines = []
        for file in measured.files:
            if file.path in changed:
                text = context.tree.read(file.path).decode(errors="replace")
                lines.append(judge_lines(file, changed[file.path], text))
        return lines


def _why_unusable(ran: Turns, names: Sequence[str], run_dir: Path) -> Diagnostic | None:
    for name in names:
        turn = ran.taken.get(name)
        if turn is None or (turn.plan.has_work and turn.status is None):
            return _unfinished(f"the gate {name} was stopped")
        if turn.status in (Verdict.FAIL, Verdict.INCOMPLETE):
            log = f": see {run_dir / turn.log}" if turn.log else ""
            return _unfinished(f"the gate {name} did not pass{log}")
    return None


def _unfinished(what: str) -> Diagnostic:
    message = f"tests ran again to count the changed lines, and {what}"
    return Diagnostic("covered-unfinished", message, "A test that has just passed may be flaky.")
