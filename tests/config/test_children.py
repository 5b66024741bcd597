"""How a command with `{file}` or `{files}` becomes children."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from truegreen.config.children import children_for


def commands(command, files, folder="", parts=1):
    return [list(child.argv) for child in children_for(command, folder, files, parts)]


def test_files_become_words_where_the_placeholder_stands():
    files = ["app/[id].tsx", "app/a b;$(c).ts", "app/{file}.ts", "lib/é.ts"]
    names = ["[id].tsx", "a b;$(c).ts", "{file}.ts", "../lib/é.ts"]
    assert commands(["lint", "{files}", "-q"], files, "app") == [["lint", *names, "-q"]]


def test_file_makes_a_child_for_each():
    assert commands(["x", "--in={file}"], ["a", "b"]) == [["x", "--in=a"], ["x", "--in=b"]]


@pytest.mark.parametrize("name", ["--fix", "@options", "+x", "!a.ts", "#a.md"])
def test_a_name_cannot_be_taken_for_an_option(name):
    assert commands(["x", "{files}"], [name]) == [["x", f"./{name}"]]


def test_no_files_make_no_child():
    assert commands(["x", "{files}"], [], parts=3) == []


@given(st.integers(1, 600), st.integers(1, 250), st.integers(1, 5))
def test_each_file_goes_to_one_child_whose_command_is_short_enough(count, length, parts):
    files = [f"{'é' * length}{number}" for number in range(count)]
    children = children_for(["x", "{files}"], "", files, parts)
    assert [name for child in children for name in child.argv[1:]] == files
    assert all(child.files == child.argv[1:] for child in children)
    assert all(len(os.fsencode(" ".join(child.argv))) <= 64_000 for child in children)
    if count * length < 20_000:
        assert len(children) == min(parts, count)
