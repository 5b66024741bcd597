"""The self-test of the probe under unittest."""

from truegreen.runners.ways import python
from truegreen.runners.ways.canary import Canary

_CASE = """
import unittest

class Canary(unittest.TestCase):
    def test(self):
        test_canary()
"""

CANARY = Canary(
    command=("-m", "unittest"),
    configs={},
    file_name="test_{}.py",
    head=python.OPEN_TEST,
    tail=_CASE,
    ways=python.WAYS,
    places=python.PLACES,
)
