import re

import pytest

from tests.runners.gates import runner_gate
from tests.runners.harness import project
from truegreen.runners.aliases import Unconvertible, ViteAlias, from_jest, from_vite


@pytest.fixture
def job(tmp_path):
    return project(tmp_path, runner_gate("vitest"), {"app/src/a.js": ""})


def rewrite(alias, specifier):
    found = alias and re.search(alias.pattern, specifier)
    return [found.expand(target) for target in alias.targets] if found else []


@pytest.mark.parametrize(
    ("find", "flags", "replacement", "specifier", "expected"),
    [
        ("~", None, "ROOT", "~/lib/a", ["/./lib/a"]),
        ("a.b", None, "other", "axb", []),
        ("react", None, "preact/compat", "react/jsx", ["preact/compat/jsx"]),
        ("react", None, "ROOT/node_modules/preact", "react", ["preact"]),
        ("@", None, "./src", "@/a", ["./src/a", "/app/src/a"]),
        ("@", None, "/elsewhere", "@/a", []),
        (r"\.JS$", "i", ".ts", "./a.js", ["./a.ts"]),
        (r"^@\/", "", "ROOT/app/src/", "@/a", ["/app/src/a"]),
    ],
)
def test_a_vite_alias_keeps_its_meaning(job, find, flags, replacement, specifier, expected):
    alias = from_vite(job, "app", ViteAlias(find, replacement.replace("ROOT", str(job.root)), flags))
    assert rewrite(alias, specifier) == expected


def test_a_jest_mapping_replaces_the_whole_specifier(job):
    assert rewrite(from_jest(job, r"\.css$", [f"{job.root}/stub.js"]), "./a.css") == ["/stub.js"]
    assert rewrite(from_jest(job, r"^(\.{1,2}/.*)\.js$", ["$1.ts", "$1"]), "./a.js") == ["./a.ts", "./a"]


@pytest.mark.parametrize(
    "alias",
    [ViteAlias("a"), ViteAlias(r"\p{L}", "b", "u"), ViteAlias(r"(a)\1", "b", ""), ViteAlias("a", "$&", "")],
)
def test_an_alias_that_python_would_misread_is_refused(job, alias):
    with pytest.raises(Unconvertible):
        from_vite(job, "", alias)
