"""A runner is one folder and one line in the table, and none of it can be left out unnoticed."""

import subprocess
import sys

import msgspec
import pytest
from msgspec import structs

from truegreen.config import gates
from truegreen.config.load import load_policy
from truegreen.model.runner_spec import RunnerSpec
from truegreen.model.verdict import Refusal
from truegreen.runners.canary.job import canary_of
from truegreen.runners.protocol import PROBES_ROOT
from truegreen.runners.registry import RUNNERS, adapter_for

SAFE_TO_LEAVE_OUT = {"can_isolate", "finds_files_in_run", "stack_packages", "standing", "is_internal"}


@pytest.mark.parametrize("field", sorted(set(RunnerSpec.__struct_fields__) - SAFE_TO_LEAVE_OUT))
def test_a_spec_cannot_be_half_given(field):
    fields = structs.asdict(RUNNERS["jest"])
    del fields[field]
    with pytest.raises(TypeError, match=field):
        RunnerSpec(**fields)


def test_each_folder_with_an_adapter_is_in_the_table():
    assert {path.parent.name for path in PROBES_ROOT.glob("*/adapter.py")} == set(RUNNERS)


@pytest.mark.parametrize("name", RUNNERS)
def test_a_runner_has_all_that_its_spec_promises(name):
    spec = RUNNERS[name]
    assert {msgspec.json.decode(msgspec.json.encode(spec), type=RunnerSpec)} == {spec}
    adapter = adapter_for(spec)
    assert adapter.__name__ == f"truegreen.runners.{name}.adapter"
    assert callable(adapter.listing) and callable(adapter.run)
    if spec.usage_from:
        assert canary_of(spec).ways and canary_of(spec).offered_places()


def test_the_table_loads_no_adapter():
    code = "import sys, truegreen.runners.registry; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    within = {name.removeprefix("truegreen.runners.") for name in loaded if name.startswith("truegreen.runners.")}
    assert within == {"registry", *RUNNERS}


def test_the_config_knows_the_runners_of_the_table_that_it_is_given():
    spec = structs.replace(RUNNERS["pytest"], name="nose")
    config = b'[gates.a]\nrunner = "nose"\nisolate = true'
    policy = load_policy("truegreen.toml", config, {**RUNNERS, "nose": spec})
    assert policy.gates["a"] == gates.TestGate(runner=spec, isolate=True)
    assert policy.as_written().gates["a"] == gates.GateTable(runner="nose", isolate=True)
    with pytest.raises(Refusal, match="'nose' is not one of vitest, jest"):
        load_policy("truegreen.toml", config, RUNNERS)
