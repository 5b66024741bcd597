"""What jest takes from its cache is collected like what it compiles anew."""

import json

from tests.runners.collecting.layers import collect

HEAD = 'const fs = require("fs"), mark = require("os").tmpdir() + "/loaded", use = () => require("./src/one.js").one();'
WAIT = "while (!fs.existsSync(mark)) await new Promise((done) => setTimeout(done, 20));"


def test_a_file_that_another_worker_has_cached_without_a_map(project):
    files = {
        "truegreen.toml": '[gates.unit]\nrunner = "jest"\nargs = ["--maxWorkers=2"]\n[coverage]\nsources = ["src/**"]',
        "package.json": json.dumps({"jest": {"transform": {"test.js": "babel-jest"}, "testTimeout": 60_000}}),
        "src/one.js": 'exports.one = () => "ONE";\n',
        "a.test.js": HEAD + 'test("a", () => { use(); fs.writeFileSync(mark, ""); });',
        "b.test.js": HEAD + f'test("b", async () => {{ {WAIT} use(); }});',
    }
    layer = collect(project.use("jest30").commit(files))
    assert (layer.missing, layer.count('"ONE"')) == ([], 2)
