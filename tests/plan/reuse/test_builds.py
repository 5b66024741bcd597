"""A test that needs a build depends on the built files that it used."""

from types import SimpleNamespace

import pytest

from tests.plan.reuse.projects import MATH, causes, node_test, replace
from truegreen.context.built import built_tree, changes_from
from truegreen.git.repository import Repository
from truegreen.ledger.packs import unpacked

CONFIG = """
    gates.build = { run = "cp -R src dist", inputs = ["src/**"], outputs = ["dist/**"] }
    gates.unit = { runner = "node", needs = ["build"] }
"""
FS = 'import fs from "node:fs";'
FILES = {
    "truegreen.toml": CONFIG + 'gates.use = { run = "grep a dist/data/a.txt", inputs = ["*.json"], needs = ["build"] }',
    "package.json": '{"type": "module"}',
    "src/math.js": MATH + "export const ONE = 1;\n",
    "src/index.js": 'export * from "./math.js";',
    "src/data/a.txt": "a",
    "add.test.js": node_test('import { add } from "./dist/index.js";', "assert.equal(add(1, 1), 2);"),
    "one.test.js": node_test('import { ONE } from "./dist/index.js";', "assert.equal(ONE, 1);"),
    "read.test.js": node_test(FS, 'assert.equal(fs.readFileSync("dist/data/a.txt", "utf8"), "a");'),
    "list.test.js": node_test(FS, 'assert.equal(fs.readdirSync("dist/data").length, 1);'),
}


def causes_once_built(project):
    project.check("build")
    return causes(project.plan(), gate="unit")


@pytest.mark.parametrize(
    ("path", "old", "new", "expected"),
    [
        ("src/math.js", "a + b", "a * b", {"add": "function"}),
        ("src/math.js", "ONE = 1", "ONE = 2", {"one": "name"}),
        ("src/math.js", "return 0", "return 7", {"dist/math.js": "witness"}),
        ("src/math.js", "return 0", "return (", {"add": "loaded", "one": "loaded"}),
    ],
)
def test_a_built_module_counts_by_the_parts_that_a_test_met(warm, path, old, new, expected):
    assert causes_once_built(replace(warm, path, old, new)) == expected


def test_built_data_counts_for_those_who_read_or_list_it(warm):
    assert causes_once_built(warm.write({"src/data/a.txt": "b"}))["read"] == "read"
    assert causes_once_built(warm.write({"src/data/b.txt": "b"}))["list"] == "listed"


def test_a_command_depends_on_the_built_files_that_it_opened(warm):
    replace(warm, "src/math.js", "a + b", "a * b").check("build")
    assert warm.plan().gate("use")["action"] == "reuse"
    [reason] = warm.write({"src/data/a.txt": "b"}).check("use", expect=1).gate("use")["reasons"]
    assert reason["path"] == "dist/data/a.txt"


def test_without_a_trace_a_built_file_that_no_record_shows_ends_every_pass(project):
    project.env["TRUEGREEN_TRACE"] = "off"
    files = {path: text for path, text in FILES.items() if not path.startswith(("read", "list"))}
    config = CONFIG.replace("needs", 'inputs = ["*.js", "src/*.js"], needs')
    project.write(files | {"src/notes.md": "a"}).configure(config).commit().check()
    assert causes_once_built(replace(project, "src/math.js", "a + b", "a * b")) == {"add": "function"}
    assert causes_once_built(project.write({"src/notes.md": "b"})) == {"add": "function", "one": "unknown"}


def test_a_source_map_counts_for_the_tests_that_vitest_serves_its_module_to(project):
    files = {"truegreen.toml": 'gates.unit.runner = "vitest"', "package.json": '{"devDependencies": {"vitest": "*"}}'}
    source_map = '{"version": 3, "sources": [], "names": [], "mappings": ""}'
    for name in "ab":
        files[f"dist/{name}.js"] = f"export default 1;\n//# sourceMappingURL=maps/{name}.js.map"
        files[f"dist/maps/{name}.js.map"] = source_map
        files[f"{name}.test.js"] = (
            f'import "./dist/{name}.js"; import {{ test }} from "vitest"; test("it", () => {{}});'
        )
    project.use("vitest4").commit(files).check()
    project.write({"dist/maps/a.js.map": f"{source_map}\n"})
    assert causes(project.plan()) == {"a": "read"}
    project.write({"dist/maps/a.js.map": source_map, "dist/maps/b.js.map": f"{source_map}\n"})
    assert causes(project.plan()) == {"b": "read"}


def test_why_names_the_built_function(warm):
    replace(warm, "src/math.js", "a + b", "a * b").check("build")
    answer = warm.truegreen("why", "dist/math.js").out
    assert "add.test.js: ran add in dist/math.js" in answer and "run add.test.js" in answer
    assert "delet" not in answer


def test_a_pass_on_this_very_tree_ends_with_other_outputs(project):
    project.env["TRUEGREEN_ENGINE"] = "none"
    outside = project.base / "outside.txt"
    config = f"""
        gates.build = {{ run = "cp {outside} built.txt", outputs = ["built.txt"], reuse = false }}
        gates.unit = {{ each = ["*.sh"], run = ["sh", "{{file}}"], needs = ["build"] }}
    """
    outside.write_text("good")
    project.configure(config).commit({"a.sh": "grep good built.txt"}).check()
    assert project.check().files("reuse", gate="unit") == {"a.sh"}
    outside.write_text("bad")
    project.check(expect=1)


def test_a_stale_tracked_output_is_not_taken_for_the_one_that_was_built(project):
    config = """
        gates.build = { run = "echo new > made.txt", outputs = ["made.txt"] }
        gates.unit = { each = ["*.sh"], run = ["sh", "{file}"], needs = ["build"] }
    """
    project.configure(config).commit({"fresh.sh": "git diff --exit-code", "made.txt": "new\n"}).check()
    project.commit({"made.txt": "old\n"}).check(expect=1)


def test_without_a_trace_built_code_that_the_command_starts_counts_whole(project):
    project.env["TRUEGREEN_TRACE"] = "off"
    command = 'command = ["node", "--import", "./dist/math.js"], needs'
    test = node_test()
    project.commit({"src/math.js": MATH, "package.json": '{"type": "module"}', "a.test.js": test})
    project.configure(CONFIG.replace("needs", command)).check()
    assert causes_once_built(replace(project, "src/math.js", "return 0", "return 7")) == {"a": "shared"}


def test_a_clone_with_another_build_reuses_published_passes(project):
    project.write(FILES).configure(f'ledger.url = "../store"{CONFIG}').commit().check("--publish")
    clone = replace(project.clone("other"), "src/math.js", "a + b", "a * b")
    assert causes_once_built(clone) == {"add": "function"}
    assert causes(clone.plan("--base", "HEAD"), gate="unit") == {"add": "function"}


def test_a_built_module_with_a_secret_is_not_published(project):
    token = project.env["TOKEN"] = "k3y-0f-the-h0use-9a7c"
    config = """
        ledger.url = "../store"
        sandbox.env = ["TOKEN"]
        gates.build = { run = "echo //$TOKEN > made.mjs", outputs = ["made.mjs"] }
        gates.unit = { runner = "node", needs = ["build"] }
    """
    published = project.configure(config).commit({"a.test.mjs": node_test('import "./made.mjs";')}).check("--publish")
    [file] = (project.base / "store").glob("*/*")
    [objects] = unpacked(file.read_bytes(), "published", published.json["tree"]).objects
    (project.root / ".git/objects/pack/a.pack").write_bytes(objects)
    project.git("index-pack", ".git/objects/pack/a.pack")
    everything = project.git("cat-file", "--batch-all-objects", "--batch")
    assert "made.mjs\0" in everything and token not in everything


@pytest.mark.parametrize(
    ("path", "is_held"),
    [('out/a "b"\n\\c', True), ("vendor/made.txt", False), ("out/.GIT/a", False), ("node_modules/a.js", False)],
)
def test_outputs_that_a_tree_cannot_hold_are_compared_whole(project, monkeypatch, path, is_held):
    monkeypatch.setenv("TRUEGREEN_HOME", project.env["TRUEGREEN_HOME"])
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    store = Repository.at(project.root).store
    tree = store.tree(project.git("write-tree"))
    toolset = SimpleNamespace(dependencies=SimpleNamespace(paths=("node_modules",)))

    def build(content):
        (project.base / content).write_text(content)
        return built_tree(store, tree, {path: project.base / content}, [("**",)], toolset)

    old, new = build("old"), build("new")
    assert build("new").id == new.id
    if is_held:
        assert list(changes_from(new, [old.id])[old.id]) == [path] and new.read(path) == b"new"
    else:
        assert changes_from(new, [old.id]) == {} and new.submodules == tree.submodules
