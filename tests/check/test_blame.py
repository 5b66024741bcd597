"""Which files a linter's output blames."""

import pytest

from truegreen.execute.blame import blamed

FILES = ["a.ts", "src/a.ts", "src/[id] (old).ts", "src/error.ts"]
NAMES = {spelling: file for file in FILES for spelling in (file, f"/root/{file}")}


@pytest.mark.parametrize(
    ("output", "files"),
    [
        ("[\x1b[33mwarn\x1b[39m] src/a.ts\n[warn] Code style issues found", ["src/a.ts"]),
        ("a.ts:1:2: E1 unused\n --> src/[id] (old).ts:3:1", ["a.ts", "src/[id] (old).ts"]),
        ("  ╭─[src/a.ts:1:1]", ["src/a.ts"]),
        ("a.ts(1,2): error TS1", ["a.ts"]),
        ("/root/a.ts\n  1:1  error  No\n\n/root/src/error.ts\n  1:1  warning  Hm\n\n1 error", ["a.ts"]),
        ("/root/a.ts\n  1:1  warning  Hm\n\ntoo many warnings", ["a.ts"]),
        ("cannot read lib/a.ts or a.tsx", []),
    ],
)
def test_only_files_that_are_named_whole_are_blamed(output, files):
    assert list(blamed(output, NAMES)) == files
