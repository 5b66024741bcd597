"""Which files are counted. That depends on the tree and the config, and never on what has run."""

from collections.abc import Collection
from contextlib import suppress

from msgspec import Struct

from truegreen.check.gates import listed_files
from truegreen.config.coverage import Coverage
from truegreen.config.gates import EachGate, Gate, TestGate
from truegreen.config.globs import matcher, matching
from truegreen.context.tree import TreeContext
from truegreen.features.coverage.source_files import code_among
from truegreen.model.naming import is_named_for_tests
from truegreen.model.plan import RunRecord
from truegreen.model.verdict import Diagnostic, Refusal
from truegreen.plan.only_tests import imported_by, only_tests


class Denominator(Struct, frozen=True):
    """The code that `coverage.sources` matches."""

    counted: list[str]
    # The tests and the generated files among it.
    not_counted: list[str]


def find_denominator(context: TreeContext, config: Coverage, tests: Collection[str]) -> Denominator:
    """Sort the sources. Raises `Refusal` if nothing is counted, or nothing of a `critical` glob.

    `tests` are the files that runners list. One that is a source as well is counted.
    """
    tree = context.tree
    code = [path for path in code_among(config.sources, tree.blobs) if path not in tree.links]
    left_out = generated_among(context, config, code)
    left_out |= _only_there_to_test(context, set(code) - left_out, tests)
    counted = [path for path in code if path not in left_out]
    _refuse_empty(context, config, counted)
    return Denominator(counted, not_counted=[path for path in code if path in left_out])


def generated_among(context: TreeContext, config: Coverage, code: Collection[str]) -> set[str]:
    """The artifacts, and those of `code` that a gate builds or that have a map beside them."""
    generated = {artifact.path for artifact in config.artifacts}
    generated.update(path for path in code if f"{path}.map" in context.tree.blobs)
    for gate in context.policy.gates.values():
        generated.update(filter(matcher(gate.outputs), code))
    return generated


def _only_there_to_test(context: TreeContext, code: set[str], tests: Collection[str]) -> set[str]:
    listed = code.intersection(tests)
    if not listed:
        return set()
    like_tests = only_tests(context.tree, listed)
    sources = [path for path in sorted(code - like_tests) if not is_named_for_tests(path)]
    return like_tests - imported_by(context, sources)


def _refuse_empty(context: TreeContext, config: Coverage, counted: Collection[str]) -> None:
    keys = []
    if not counted:
        keys.append("sources")
    for glob in config.critical:
        if glob not in counted and not matching((glob,), counted):
            keys.append(f"critical: {glob!r}")
    hint = (
        "Correct it. "
        "Only JavaScript, TypeScript and Python are counted, and no test or generated file."
    )
    problems = []
    for key in keys:
        message = f"coverage.{key} matches no file that is counted"
        problems.append(Diagnostic("config-stale", message, hint, context.config_path))
    if problems:
        raise Refusal(*problems)


def all_test_files(context: TreeContext, record: RunRecord) -> set[str]:
    """The test files of every gate, so that the denominator is the same whichever layers ran."""
    layers = context.policy.layers
    tests: set[str] = set()
    for entry in record.gates:
        if entry.name in layers:
            tests.update(test.file for test in entry.tests)
    already_listed = {entry.name for entry in record.gates if entry.tests}
    for name, gate in context.policy.gates.items():
        if name not in already_listed and _has_tests(gate, is_layer=name in layers):
            tests.update(_files_of(context, name))
    return tests


def _has_tests(gate: Gate, *, is_layer: bool) -> bool:
    """The files of an `each` gate may as well be sources that it lints."""
    return isinstance(gate, TestGate) or (isinstance(gate, EachGate) and is_layer)


def _files_of(context: TreeContext, name: str) -> list[str]:
    """Empty if the gate cannot list its files on this machine."""
    files: list[str] = []
    with suppress(Refusal):
        if listed := listed_files(context, name):
            _, suite = listed
            for project in suite.projects:
                files += project.tests
    return files
