"""An installed package opens its importers unless a look into it shows no way to the project's files."""

import json

import pytest

from truegreen.graph.javascript.installed import InstalledPackages
from truegreen.state.cache import Cache


def install(root, name, files, /, **manifest):
    folder = root / "node_modules" / name
    for path, text in {"package.json": json.dumps(manifest), **files}.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)


@pytest.fixture
def packages(tmp_path):
    return InstalledPackages(tmp_path, Cache(tmp_path / "cache.db"))


FS = 'require("fs");'


@pytest.mark.parametrize(
    ("files", "reaches_out"),
    [
        ({"index.js": 'require("./pad");', "pad.js": "", "README.md": FS, "bin/cli.js": FS}, False),
        ({"index.js": 'if ("module" === type) { f({ import(rule) { return rule; } }); }'}, False),
        ({"index.js": 'import "./lib/read.mjs";', "lib/read.mjs": 'import "node:fs/promises";'}, True),
        ({"index.js": 'load("./lib")', "lib/index.js": 'require("../b")', "b.cjs": FS}, True),
        ({"index.js": 'load("./locale/" + name)', "locale/de.js": FS}, True),
        ({"index.ts": 'import "./read.js";', "read.ts": FS}, True),
        ({"index.js": 'require("./sub")', "sub/package.json": '{"main": "../b.js"}', "b.js": FS}, True),
        ({"index.js": 'require("tool/read")', "read.js": FS}, True),
        ({"index.js": 'import "#io";', "io.js": FS}, True),
        ({"index.js": 'require("child_process")'}, True),
        ({"index.js": 'import { createRequire } from "module";'}, True),
        ({"index.js": 'load("module").createRequire(a)'}, True),
        ({"index.js": "module.exports = (name) => require(name);"}, True),
        ({"index.js": "if (import(name)) {}"}, True),
        ({"index.js": "import(`./${name}`)"}, True),
        ({"index.js": 'require("./build/binding")', "build/binding.node": ""}, True),
        ({"other.js": ""}, True),
    ],
)
def test_a_package_is_judged_by_the_code_that_its_entry_can_load(tmp_path, packages, files, reaches_out):
    install(tmp_path, "tool", files, name="tool", imports={"#io": {"node": "./io.js"}})
    assert packages.may_reach_out("tool", "src") == reaches_out


def test_each_subpath_is_judged_apart_and_under_every_condition(tmp_path, packages):
    exports = {".": "./pure.js", "./io/*": {"default": "./pure.js", "node": "./node/*.js"}}
    install(tmp_path, "tool", {"pure.js": "", "node/read.js": FS}, exports=exports)
    assert not packages.may_reach_out("tool", "")
    assert packages.may_reach_out("tool/io/read", "")


def test_dependencies_count_where_they_are_loaded_and_may_form_a_circle(tmp_path, packages):
    install(tmp_path, "a", {"index.js": 'require("b")'}, dependencies={"b": "*", "reader": "*"})
    install(tmp_path, "b", {"index.js": 'require("a"); require("absent")'})
    install(tmp_path, "c", {"index.js": 'load("reader")'}, peerDependencies={"reader": "*"})
    install(tmp_path, "undeclared", {"index.js": 'import "reader"'})
    install(tmp_path, "reader", {"index.js": FS})
    assert [name for name in ("a", "c", "undeclared") if packages.may_reach_out(name, "")] == ["c", "undeclared"]


def test_a_link_to_a_package_of_the_tree_is_left_to_the_graph(tmp_path, packages):
    install(tmp_path, "member", {"index.js": FS})
    (tmp_path / "node_modules/member").rename(tmp_path / "member")
    (tmp_path / "node_modules/member").symlink_to("../member")
    assert packages.may_reach_out("member", "")
    assert not packages.may_reach_out("member", "", in_tree=["member"])


def test_a_package_that_loads_one_of_the_tree_reaches_out(tmp_path, packages):
    install(tmp_path, "plugin", {"index.js": 'require("member");'})
    install(tmp_path, "member", {"index.js": ""})
    (tmp_path / "node_modules/member").rename(tmp_path / "member")
    (tmp_path / "node_modules/member").symlink_to("../member")
    assert packages.may_reach_out("plugin", "")


def test_a_package_that_cannot_be_looked_into_may_do_anything(tmp_path, packages):
    install(tmp_path, "broken", {"package.json": "{"})
    assert packages.may_reach_out("broken", "") and packages.may_reach_out("absent", "")
