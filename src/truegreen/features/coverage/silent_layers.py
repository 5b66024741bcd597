"""Warns of a layer that ran and earned nothing, which would otherwise look like untested code."""

from collections.abc import Iterable

from truegreen.features.coverage.measurement import Measurement
from truegreen.model.covered import Unmapped
from truegreen.model.verdict import Diagnostic


def silent_layers(layers: Iterable[str], measured: Measurement) -> list[Diagnostic]:
    """A warning for each of the layers that proves nothing of any source."""
    proving = _proving_layers(measured)
    return [_warning(name, measured.unmapped) for name in layers if name not in proving]


def _proving_layers(measured: Measurement) -> set[str]:
    bits = 0
    for file in measured.files:
        for item in file.items():
            bits |= item.by
    return {one.layer for number, one in enumerate(measured.witnesses) if bits >> number & 1}


def _warning(layer: str, unmapped: Iterable[Unmapped]) -> Diagnostic:
    message = f"the layer {layer} ran, and proves nothing of any source"
    for script in unmapped:
        if script.capture.startswith(f"{layer}/"):
            message += f". It ran {script.url}, but {script.why}"
            hint = "Have the build write source maps that hold the sources' text."
            return Diagnostic("layer-earned-nothing", message, hint)
    hint = (
        "If its tests run a server, let that exit by itself, so that it saves its counts. "
        "If they run other code, correct `sources`, or leave it out of `gates` under [coverage]."
    )
    return Diagnostic("layer-earned-nothing", message, hint)


def silent_sources(measured: Measurement) -> list[Diagnostic]:
    """A warning for each source that seems to have run, and of which nothing is proven."""
    hint = "Have the build compile the file as it is, and keep `sourcesContent` in the map."
    warnings = []
    for file in measured.files:
        why = measured.left_out.get(file.path)
        if why and not any(item.count for item in file.items()):
            message = f"this source earned nothing, since {why}"
            warnings.append(Diagnostic("source-earned-nothing", message, hint, file.path))
    return warnings
