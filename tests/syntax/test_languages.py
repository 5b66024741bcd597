import pytest

from truegreen.syntax.dialects import is_module
from truegreen.syntax.jsonc import parse_jsonc
from truegreen.syntax.languages import language_of


@pytest.mark.parametrize("path", ["a.ts", "a/b.d.mts", "a.cjs", "a.tsx", "a.vue", "a.svelte", "a.scss", "a.py"])
def test_modules(path):
    assert is_module(path)


@pytest.mark.parametrize("path", ["a.json", "a.md", "js", "a.js/b", "a.mdx", "a.ts.snap", ""])
def test_other_files(path):
    assert not is_module(path)


@pytest.mark.parametrize("path", ["a.md", "a.sh", "a.css", "a.svelte"])
def test_some_languages_are_always_taken_whole(path):
    assert language_of(path).fingerprint(b"<script>let a = 1</script>") is None


def test_a_file_that_is_not_parsed_may_use_anything():
    assert language_of("a.rb").facts(b"require 'b'").opening


def test_jsonc_reads_a_stray_byte_in_a_string_as_node_does():
    assert parse_jsonc(b'"caf\xe9"') == "caf\ufffd"


def test_jsonc_takes_comments_trailing_commas_and_a_byte_order_mark():
    assert parse_jsonc(b'\xef\xbb\xbf{/* a */ "b": ["//", 1,], // c\r\n}') == {"b": ["//", 1]}


@pytest.mark.parametrize("data", [b"", b"{", b"{a: 1}", b"[\xff]", b"{} {}", pytest.param(b"[" * 10**5, id="deep")])
def test_malformed_jsonc_raises_value_error(data):
    with pytest.raises(ValueError):
        parse_jsonc(data)
