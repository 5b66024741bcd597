from truegreen.config.gates import TestGate
from truegreen.runners.registry import RUNNERS


def runner_gate(name, **settings) -> TestGate:
    return TestGate(runner=RUNNERS[name], **settings)
