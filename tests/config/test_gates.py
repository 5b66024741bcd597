"""A gate's table and the kinds of gate agree, since a key that only one has would be dropped."""

from typing import get_args

import pytest
from msgspec import structs

from truegreen.config.gates import Gate, GateTable

KINDS = get_args(Gate)


def defaults_of(struct):
    defaults = {}
    for field in structs.fields(struct):
        if callable(field.default_factory):
            defaults[field.name] = field.default_factory()
        elif not field.required:
            defaults[field.name] = field.default
    return defaults


def test_the_table_has_just_the_keys_of_the_kinds():
    keys = {key for kind in KINDS for key in kind.__struct_fields__}
    assert set(GateTable.__struct_fields__) == keys


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_has_the_tables_defaults(kind):
    assert defaults_of(kind).items() <= defaults_of(GateTable).items()
