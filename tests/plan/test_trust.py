"""What may be stored on each basis, for a gate and for a whole check."""

from itertools import combinations
from types import SimpleNamespace

import pytest

from tests.plan.facts import plan_of, runs, skipped
from truegreen.check.storing import store_check
from truegreen.check.turns import Turns
from truegreen.config.gates import CommandGate
from truegreen.config.schema import Policy
from truegreen.context.request import Request
from truegreen.model.gate import Basis
from truegreen.model.shards import Shard
from truegreen.model.verdict import Verdict
from truegreen.plan.roles import Lineup, Role
from truegreen.plan.trust import Storable, may_store

ON_A_WORD = [basis for basis in Basis if basis is not Basis.OBSERVED]


def test_each_basis_allows_what_the_manual_says():
    assert {basis: may_store([basis]) for basis in Basis} == {
        Basis.OBSERVED: Storable.WHOLE_PASS,
        Basis.NAMED_BASE: Storable.SUMMARY,
        Basis.LATER_STAGE: Storable.SUMMARY,
        Basis.SAVED_PLAN: Storable.FILE_PASSES,
        Basis.OTHER_SHARD: Storable.FILE_PASSES,
        Basis.FILTER: Storable.NOTHING,
    }


def test_one_more_basis_never_allows_more():
    for size in range(len(Basis)):
        for bases in combinations(Basis, size):
            assert all(may_store([*bases, more]) <= may_store(bases) for more in Basis)


def stored(of=None, verdict=Verdict.PASS, *, role=None, blocks=False, others=(), named=False, full=False, **asked):
    """What `store_check` does to the ledger, for a check of the gate `a`."""
    calls = []
    ledger = SimpleNamespace(
        add_gate_pass=lambda *_: calls.append("base"), void_gate_pass=lambda *_: calls.append("void")
    )
    gates = {"a": CommandGate(run="true")} | ({"slow": CommandGate(run="true", stage="full")} if full else {})
    context = SimpleNamespace(
        request=Request(**asked),
        policy=Policy(gates=gates),
        tree=SimpleNamespace(id="tree"),
        ledger=ledger,
        base=SimpleNamespace(named=named),
    )
    role = role or Role()
    gate = SimpleNamespace(key=SimpleNamespace(value="key"))
    turn = SimpleNamespace(role=role, final_plan=of or plan_of(runs("t")), blocks=blocks, gate=gate)
    store_check(context, verdict, Turns(lineup=Lineup(roles={"a": role}), taken={"a": turn}), others)
    return calls


def test_only_a_check_that_passed_makes_a_base_and_a_gate_that_blocks_unmakes_it():
    assert stored() == ["base"]
    assert stored(verdict=Verdict.INCOMPLETE) == stored(verdict=Verdict.FAIL) == []
    assert stored(verdict=Verdict.FAIL, blocks=True) == ["void"]


@pytest.mark.parametrize("basis", ON_A_WORD)
def test_no_base_rests_on_a_word_of_a_gate_or_of_a_stage(basis):
    assert stored(plan_of(runs("t"), skipped("u", basis))) == []
    assert stored(others=[basis]) == []


@pytest.mark.parametrize(
    "asked",
    [
        {"gates": ("a",)},
        {"only": ("t",)},
        {"no_browser": True},
        {"shard": Shard()},
        {"plan": "plan.json"},
        {"coverage": True},
        {"guards": ()},
    ],
    ids=str,
)
def test_no_base_comes_of_a_part_of_a_check(asked):
    assert stored(**asked) == []


def test_a_full_gate_may_be_left_out_of_a_base_but_not_on_a_named_bases_word():
    triggered = Role(triggers={"t": "M"})
    assert stored(plan_of(runs("t"), skipped("u", Basis.LATER_STAGE)), role=triggered) == ["base"]
    assert stored(full=True) == stored(named=True) == ["base"]
    assert stored(full=True, named=True) == []
