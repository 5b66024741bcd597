from truegreen.ledger.passes import LastRun
from truegreen.model import gate, suite
from truegreen.model.plan import Action, Reason, Why
from truegreen.plan.order import in_order


def order(workers, **tests):
    """Each test is given as its seconds, then perhaps its kind of reason and whether it failed last."""
    entries, history = [], {}
    for name, (seconds, kind, failed, *_) in ((name, (*given, Why.NO_BASE, False)) for name, given in tests.items()):
        reasons = (Reason(kind, "a.js", ("a.js", name)),)
        entries.append(
            gate.TestDecision(test=suite.TestFile(name), action=Action.RUN, reasons=reasons, basis=gate.Basis.OBSERVED)
        )
        history[entries[-1].test] = LastRun(failed is True, seconds)
    return "".join(entry.test.file for entry in in_order(entries, history, workers))


def test_first_what_failed_then_the_nearest_then_the_quickest():
    tests = {
        "a": (1,),
        "b": (2, Why.TOP_LEVEL),
        "c": (5, Why.FUNCTION),
        "d": (3, Why.FUNCTION),
        "e": (9, Why.OPEN, True),
    }
    assert order(1, **tests) == "edcba"


def test_a_long_file_does_not_run_alone_at_the_end():
    assert order(2, a=(1,), b=(1,), c=(1,), d=(1,), z=(10,)) == "zabcd"
    assert order(2, a=(1, Why.OPEN, True), b=(1,), z=(10,)) == "azb"


def test_files_of_like_length_keep_their_order():
    assert order(2, a=(1,), b=(1,), c=(1,), d=(1,), e=(1,), f=(1.2,)).startswith("abcd")
