"""Which gates a coverage run takes, and which files it counts."""

import json
import re
from collections.abc import Collection

from truegreen.check.session import Session
from truegreen.config.coverage import Coverage
from truegreen.config.faults import nearest
from truegreen.config.globs import literal, matcher, matching
from truegreen.context.policy import unmatched_globs
from truegreen.model.naming import is_named_for_tests
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.syntax.dialects import Dialect, dialect_of

_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")


def coverage_config(session: Session) -> Coverage:
    config, path, tree = session.policy.coverage, session.config_path, session.tree
    if config is None:
        lines = f'[coverage] and sources = ["{"src/**" if tree.has_folder("src") else "lib/**"}"]'
        hint = (
            f"Add the lines {lines} to {path or 'the truegreen.toml that `truegreen init` writes'}."
        )
        raise Refusal(
            Diagnostic(
                "coverage-unset", "the config does not say which sources to measure", hint, path
            )
        )
    return config


def measurable_config(session: Session) -> Coverage:
    """Refuses one that cannot measure or gate what it names, before any test is run."""
    config = coverage_config(session)
    skipped = tuple(literal(key.partition("::")[0]) for key in config.skipped)
    globs = {"sources": config.sources, "virtual": config.virtual, "skipped": skipped}
    if stale := list(unmatched_globs("coverage", dict(globs), session.tree, session.config_path)):
        raise Refusal(*stale)
    denominator(session, config, ())
    return config


def gates_for_coverage(session: Session) -> list[str]:
    """The gates that this run collects from, and those that build the artifacts."""
    builds = [artifact.build for artifact in measurable_config(session).artifacts]
    required = session.policy.layers
    if not required:
        named = [
            name for name in session.policy.gates if re.search("test|jest|playwright", name)
        ] or ["NAME"]
        hint = f"Give the config a gate with a `runner`, or put gates = {json.dumps(named)} under [coverage]."
        raise Refusal(
            Diagnostic(
                "nothing-to-check", "there is no gate to collect from", hint, session.config_path
            )
        )
    for name in session.request.gates:
        if name not in required:
            hint = (
                "Add it to `coverage.gates`."
                if name in session.policy.gates
                else nearest(name, required)
            )
            raise Refusal(
                Diagnostic(
                    "gate-unknown",
                    f"{name!r} is not one of the layers, {', '.join(required)}",
                    hint,
                )
            )
    return [*(session.request.gates or required), *builds]


def denominator(
    session: Session, config: Coverage, tests: Collection[str]
) -> tuple[list[str], list[str]]:
    """The files to count, and the tests and generated files that `sources` also matches.

    `tests` are the files that runners list. One that is a source as well is counted.
    """
    tree = session.tree
    code = [path for path in code_among(config.sources, tree.blobs) if path not in tree.links]
    outputs = [matcher(gate.outputs) for gate in session.policy.gates.values()]
    others = {artifact.path for artifact in config.artifacts}
    others.update(
        path
        for path in code
        if f"{path}.map" in tree.blobs or any(is_built(path) for is_built in outputs)
    )
    others.update(_only_there_to_test(session, set(code) - others, tests))
    counted = [path for path in code if path not in others]
    hint = "Correct it. Only JavaScript, TypeScript and Python are counted, and no test or generated file."
    empty = [] if counted else ["sources"]
    empty += (
        f"critical: {glob!r}"
        for glob in config.critical
        if glob not in counted and not matching((glob,), counted)
    )
    if empty:
        messages = (f"coverage.{key} matches no file that is counted" for key in empty)
        raise Refusal(
            *(
                Diagnostic("config-stale", message, hint, session.config_path)
                for message in messages
            )
        )
    return counted, [path for path in code if path in others]


def _only_there_to_test(session: Session, code: set[str], tests: Collection[str]) -> set[str]:
    listed = code.intersection(tests)
    if not listed:
        return set()
    from truegreen.plan.only_tests import imported_by, only_tests

    found = only_tests(session.tree, listed)
    sources = [path for path in sorted(code - found) if not is_named_for_tests(path)]
    return found - imported_by(session, sources)


def code_among(sources: tuple[str, ...], paths: Collection[str]) -> list[str]:
    code = (path for path in paths if dialect_of(path) not in (None, Dialect.STYLE))
    return [path for path in matching(sources, code) if not path.endswith(_DECLARATIONS)]
