"""Which git commands can learn nothing of the tree."""

import pytest

from truegreen.runners.natives import asks_about_commit


@pytest.mark.parametrize(
    "arguments",
    ["rev-parse --short HEAD", "rev-parse --abbrev-ref HEAD", "describe --tags --always", "log -1 --format='%cI'"],
)
def test_the_name_or_date_of_the_commit(arguments):
    assert asks_about_commit(f"git {arguments}")


@pytest.mark.parametrize(
    "arguments",
    [
        "rev-parse HEAD:a",
        "rev-parse HEAD^{tree}",
        "log -1 --format=%T",
        "log -1 --format=%h a",
        "show HEAD",
        "ls-files",
    ],
)
def test_what_depends_on_a_file(arguments):
    assert not asks_about_commit(f"git {arguments}")
