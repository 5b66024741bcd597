"""A runner that checks types depends on whole files, and on those that only types lead to."""

import pytest

from tests.plan.reuse.projects import causes, replace

FILES = {
    "truegreen.toml": '[gates.unit]\nrunner = "deno"\n',
    "deno.json": "{}",
    "types.ts": "export type Count = number;\n",
    "count.ts": 'import type { Count } from "./types.ts";\nexport function idle(): Count { return 0 }\n',
    "a.test.ts": 'import "./count.ts";\nDeno.test("it", () => {});\n',
    "b.test.ts": 'Deno.test("it", () => {});\n',
}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("types.ts", "number", "string"), ("count.ts", "0", "'0'"), ("count.ts", "export", "// @ts-expect-error\nexport")],
)
def test_an_edit_that_no_run_would_notice(warm, path, old, new):
    assert causes(replace(warm, path, old, new).plan()).get("a") not in (None, "witness")
    assert warm.plan().files("reuse") == {"b.test.ts"}


def test_a_file_of_types_that_is_gone(warm):
    assert "a" in causes(warm.write({"types.ts": None}).plan())


def test_types_that_a_test_has_without_importing_them(warm):
    edited = replace(warm, "types.ts", "export", "declare global { var test: number }\nexport")
    assert causes(edited.plan()).keys() == {"a", "b"}
