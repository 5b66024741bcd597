"""The children of an `each` gate, where a probe follows them. No graph could tell what these read."""

import pytest

READERS = {
    "node": 'const fs = require("fs"); process.exitCode = +fs.readFileSync(fs.readFileSync(process.argv[2], "utf8"));',
    "python3": "import sys; sys.exit(int(open(open(sys.argv[1]).read()).read()))",
}
FILES = {"a.name": "data/x.bin", "b.name": "data/y.bin", "data/x.bin": "0", "data/y.bin": "0"}
# A gate has a runtime only if the tree has code for it.
FILES |= {"some.js": "", "some.py": ""}


@pytest.mark.parametrize("program", READERS)
def test_a_file_depends_on_what_its_own_child_used(project, program):
    project.env["TRUEGREEN_TRACE"] = "off"
    project.configure(f'[gates.it]\neach = ["*.name"]\nrun = ["{program}", "reader", "{{file}}"]')
    project.commit({"reader": READERS[program], **FILES}).check()
    failed = project.stage({"data/x.bin": "1"}).check(expect=1)
    assert (failed.files(), failed.reason("a.name")["kind"]) == ({"a.name"}, "read")


def test_a_child_that_uses_what_the_run_made_has_no_record(project):
    caching = (
        '{ const fs = require("fs"), at = process.env.HOME + "/c"; fs.writeFileSync(at, ""); fs.readFileSync(at) }'
    )
    project.env["TRUEGREEN_TRACE"] = "off"
    project.configure('[gates.it]\neach = ["*.name"]\nrun = ["node", "reader", "{file}"]')
    project.commit({"reader": caching + READERS["node"], **FILES}).check()
    assert project.stage({"data/x.bin": "1"}).plan().files() == {"a.name", "b.name"}
