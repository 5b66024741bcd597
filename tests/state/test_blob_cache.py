import os

import msgspec
import pytest

from truegreen.state.blob_cache import BlobCache
from truegreen.state.cache import Cache


@pytest.fixture
def cache(tmp_path):
    return Cache.in_folder(tmp_path)


def test_only_what_is_missing_is_computed(cache):
    asked = []

    def lengths(keys):
        asked.append(keys)
        return [(key, len(key)) for key in keys if key != "unreadable"]

    stored = BlobCache(cache, "length", "1", int)
    assert stored.fetch_many(["a", "a"], lengths) == {"a": 1}
    assert stored.fetch_many(["a", "bb", "unreadable"], lengths) == {"a": 1, "bb": 2}
    assert stored.fetch_many(["a", "bb"], lengths) == {"a": 1, "bb": 2}
    assert asked == [["a"], ["bb", "unreadable"]]


@pytest.mark.parametrize("value", [None, "", "café", os.fsdecode(b"caf\xe9")])
def test_any_value_comes_back(cache, value):
    stored = BlobCache(cache, "text", "1", str | None)
    stored.put_many({"key": value})
    assert stored.fetch("key", pytest.fail) == value


@pytest.mark.parametrize("other", [("other", "1", int), ("length", "2", int), ("length", "1", str)])
def test_another_name_version_or_type_finds_nothing(cache, other):
    BlobCache(cache, "length", "1", int).put_many({"key": 1})
    assert BlobCache(cache, *other).get_many(["key"]) == {}


def test_a_workers_answer_is_stored_as_it_is(cache):
    stored = BlobCache(cache, "list", "1", list[int])
    assert stored.put_encoded({"key": msgspec.msgpack.encode([1])}) == stored.get_many(["key"]) == {"key": [1]}
