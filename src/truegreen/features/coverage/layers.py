"""Which gates a coverage run takes, and what it refuses before any of them runs.

A *layer* is a gate whose coverage is required.
"""

import json
import re

from truegreen.config.coverage import Coverage
from truegreen.config.faults import nearest
from truegreen.config.globs import literal
from truegreen.context.policy import unmatched_globs
from truegreen.context.tree import TreeContext
from truegreen.features.coverage.denominator import find_denominator
from truegreen.model.verdict import Diagnostic, Refusal

# A command gate with such a name probably runs tests.
_LIKE_TESTS = re.compile("test|jest|playwright")


def coverage_config(context: TreeContext) -> Coverage:
    """The config's `[coverage]`. Raises `Refusal` if it has none."""
    if context.policy.coverage is not None:
        return context.policy.coverage
    folder = "lib"
    if context.tree.has_folder("src"):
        folder = "src"
    file = context.config_path or "the truegreen.toml that `truegreen init` writes"
    message = "the config does not say which sources to measure"
    hint = f'Add the lines [coverage] and sources = ["{folder}/**"] to {file}.'
    raise Refusal(Diagnostic("coverage-unset", message, hint, context.config_path))


def measurable_config(context: TreeContext) -> Coverage:
    """The config's `[coverage]`. Raises `Refusal` if it names what cannot be measured."""
    config = coverage_config(context)
    skipped = tuple(literal(key.partition("::")[0]) for key in config.skipped)
    globs = {"sources": config.sources, "virtual": config.virtual, "skipped": skipped}
    if stale := unmatched_globs("coverage", globs, context.tree, context.config_path):
        raise Refusal(*stale)
    find_denominator(context, config, tests=())
    return config


def chosen_layers(context: TreeContext) -> tuple[str, ...]:
    """The layers that the user named, or else all. Raises `Refusal` for any other gate."""
    layers = context.policy.layers
    if not layers:
        raise Refusal(_no_layers(context))
    for name in context.request.gates:
        if name not in layers:
            raise Refusal(_not_a_layer(context, name))
    return context.request.gates or layers


def _no_layers(context: TreeContext) -> Diagnostic:
    likely = [name for name in context.policy.gates if _LIKE_TESTS.search(name)]
    example = json.dumps(likely or ["NAME"])
    message = "there is no gate to collect from"
    hint = f"Give the config a gate with a `runner`, or put gates = {example} under [coverage]."
    return Diagnostic("nothing-to-check", message, hint, context.config_path)


def _not_a_layer(context: TreeContext, name: str) -> Diagnostic:
    layers = context.policy.layers
    message = f"{name!r} is not one of the layers, {', '.join(layers)}"
    if name in context.policy.gates:
        return Diagnostic("gate-unknown", message, "Add it to `coverage.gates`.")
    return Diagnostic("gate-unknown", message, nearest(name, layers))
