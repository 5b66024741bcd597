"""The answer to `why`."""

from msgspec import Struct

from truegreen.model.plan import Document, Reason


class TestExplanation(Struct):
    file: str
    project: str
    reasons: list[Reason]


class GateExplanation(Struct):
    name: str
    # Why a change to the path runs the whole gate.
    reasons: list[Reason] = []
    # Or else the tests that it runs.
    tests: list[TestExplanation] = []
    is_test: bool = False
    # For one of this gate's tests, all that it depends on.
    depends_on: list[Reason] = []


class Explanation(Document, kw_only=True):
    path: str
    gates: list[GateExplanation] = []
