import pytest

from tests.runners.detection.test_proposals import WHOLE_SCRIPT, package
from truegreen.config.globs import matching

FILES = ["test.js", "lib/a.js", "lib/a.test.js", "test/b.js", "test/_c.js", "test/fixtures/d.js", "test/e.json"]


@pytest.mark.parametrize(
    ("manifest", "run", "files"),
    [
        (package("ava -v"), ("ava", "-v", "{file}"), {"test.js", "lib/a.test.js", "test/b.js"}),
        (package("ava") | {"ava": {"files": ["test/**"]}}, ("ava", "{file}"), {"test/b.js", "test/fixtures/d.js"}),
        (package("ava") | {"ava": {"files": ["!lib/**"]}}, ("ava", "{file}"), {"test.js", "test/b.js"}),
        (
            package("tap --disable-coverage"),
            ("tap", "--disable-coverage", "{file}"),
            {"test.js", "lib/a.test.js", "test/b.js", "test/_c.js"},
        ),
        (package("bun test --isolate"), ("bun", "test", "--isolate", "./{file}"), {"lib/a.test.js"}),
    ],
)
def test_a_runner_that_takes_one_file_gets_an_each_gate(detect, manifest, run, files):
    [gate] = detect({"package.json": manifest, **dict.fromkeys(FILES, "")}).values()
    assert (gate.run, set(matching(gate.each, FILES))) == (run, files)


@pytest.mark.parametrize(
    "manifest",
    [
        package("tap"),
        package("ava --match=a*"),
        package("ava") | {"ava": {"extensions": ["ts"]}},
        package("bun test"),
        package("bun test --isolate a"),
    ],
)
def test_settings_that_one_file_could_not_show_keep_the_script_whole(detect, manifest):
    assert detect({"package.json": manifest, **dict.fromkeys(FILES, "")}) == WHOLE_SCRIPT
