"""Against istanbul: programs that other tools get wrong, and generated ones through several compilers."""

import json

from msgspec import structs

from tests.features.coverage.harness import HERE, against_istanbul, generated, measured, node
from tests.support.istanbul import METRICS
from truegreen.features.coverage.javascript.plain_captures import layer_of_plain_captures
from truegreen.features.coverage.measurement import State

TRUTH = json.loads((HERE / "truth/truth.json").read_text())
BUNDLE = """
const { buildSync } = require("esbuild");
const build = (name, more) =>
  buildSync({ entryPoints: [name], bundle: true, sourcemap: true, outfile: `dist/${name}`, ...more });
build("30-bundle-tree-shaken.mjs");
build("31-bundle-minified.mjs", { minify: true });
build("33-bundle-dead-define.mjs", { minify: true, define: { "process.env.NODE_ENV": '"production"' } });
const contents = 'import "./32-bundle-twice.mjs?a"; import "./32-bundle-twice.mjs?b";';
build("32-bundle-twice.mjs", { entryPoints: undefined, stdin: { contents, resolveDir: "." } });
const [fs, map] = [require("fs"), "dist/32-bundle-twice.mjs.map"];
fs.writeFileSync(map, fs.readFileSync(map, "utf8").replace(/mjs\\?[ab]"/g, 'mjs"'));
"""
# The arms that ran and that no counter shows: a file's number, a branch's line, and the arm.
BEYOND_PROOF = {("06", 2, 0), ("07", 4, 0), ("33", 2, 1)}


def test_programs_with_known_branches(project):
    project.write({name: (HERE / "truth" / name).read_bytes() for name in TRUTH})
    node(project, "-e", BUNDLE)
    captures = project.base / "captures"
    for name, truth in TRUTH.items():
        if truth["runs"]:
            node(project, f"dist/{name}" if "via" in truth else name, NODE_V8_COVERAGE=str(captures))
    measurement = measured(project, list(TRUTH), (captures, layer_of_plain_captures(captures, project.root)))
    assert (measurement.faults, measurement.unmapped, len(measurement.files)) == ([], [], len(TRUTH))
    unproven = set()
    for file in measurement.files:
        truths = sorted(TRUTH[file.path]["branches"], key=lambda branch: (branch["line"], branch["column"]))
        for branch, truth in zip(file.branches, truths, strict=True):
            assert (branch.kind, branch.span.line, branch.span.column) == (
                truth["type"],
                truth["line"],
                truth["column"],
            )
            for place, (arm, count) in enumerate(zip(branch.arms, truth["counts"], strict=True)):
                assert arm.count in (0, count) and (arm.count > 0) == (arm.state is State.PROVEN), (file.path, branch)
                if count and not arm.count:
                    assert arm.state is State.UNPROVABLE
                    unproven.add((file.path[:2], branch.span.line, place))
    assert unproven == BEYOND_PROOF
    [thrown] = [file for file in measurement.files if file.path.startswith("09")]
    assert {item.span.line for item in thrown.statements if item.count} == {1, 3, 7}


def test_generated_programs_earn_nothing_false_through_any_build(project):
    shares = {"plain": 0.8, "wrapped": 0.8, "lowered": 0.75, "typescript": 0.8, "minified": 0.5, "terser": 0.5}
    shares["babel"] = 0.5
    # With the last three, Babel maps what it makes up to the code around that.
    for build, found in against_istanbul(project, generated([*range(22), 4001, 4027, 5067]), shares).items():
        assert (found.unmatched, found.false_credits, found.overcounts, found.false_denials) == ([], [], [], []), build
        assert all(0 < found.proven[metric] < found.covered[metric] < found.ours[metric] for metric in METRICS)
        assert found.proven["branches"] > shares[build] * found.covered["branches"], build


def test_with_marks_nearly_all_that_ran_is_proven_and_the_programs_do_the_same(project):
    """What stays unproven is behind constants that a compiler folds, and case labels that repeat."""
    shares = {"plain": 0.995, "wrapped": 0.995, "typescript": 0.995, "esbuild": 0.96, "minified": 0.6}
    for build, found in against_istanbul(project, generated(range(14)), shares, with_marks=True).items():
        assert (found.unmatched, found.false_credits, found.overcounts) == ([], [], []), build
        assert all(found.proven[metric] > shares[build] * found.covered[metric] for metric in METRICS), build
    layers = json.loads((project.base / "out/result.json").read_text())["layers"]
    assert layers["plain"]["strayed"] == []


def test_nested_choices_that_end_together_are_told_apart_in_a_wrapper(project):
    program = b"for (let i = 0; i < 3; i++) {\nif (i < 9) if (i > 9) use(1);\nuse(i); }\n"
    [found] = against_istanbul(project, {"nested.js": program}, ["wrapped"]).values()
    assert (found.false_credits, found.misses) == ([], [])


def test_counters_that_v8_places_oddly(project):
    """Each last statement would be credited, or denied, by a reading of the counter at face value."""
    programs = {
        "over-null.js": "for (const key in null) {}\nif (false) use(1);\nuse(2);",
        "closing.js": "function* g() { try { yield; } finally { throw 1; } }\nfor (const v of g()) break;\nuse(1);",
        "pattern.js": "for (const { p } of [null])\nuse(1);",
        "closure.js": "for (let i = 0; i < 2; i++) { maybe(() => i); }\nuse(1);",
        "twin-case.js": "switch (9) { case 1: case 2: case 3: case 4: case 5: case 7: break;\ncase 7: c() && t(); }",
        "folded-case.js": "switch (9) { case 1: case 2: case 3: case 4: case 5: case 7: break;\ncase 3 + 4: t(); }",
        "folded-first.js": "switch (9) { case 1: case 2: case 3: case 4: case 5: case 1 << 3: break;\ncase 8: t(); }",
        "not-compiled.js": "for (const key in (undefined)) { if (c()) use(1); }\nfor (; !1; c() && t()) use(2);",
        "after-skipped.js": "null.p;\nfor (const key in null);\nuse(1);\nfor (; 0; );\nuse(2);",
        "empty-label.js": "(function (x) {\nif (x) return;\nend: break end;\n})(true);",
        "disposed.js": "for (using it = { [Symbol.dispose]() { throw 1; } }; c(); ) {}\nuse(1);",
        "unwritable.js": "new (class { #m() {} f(x) { [this.#m] = [1];\nif (x) use(1); } })().f(1);",
        "unreadable.js": "new (class { set #m(v) {} f(x) { this.#m;\nif (x) use(1); } })().f(1);",
        "awaited-let.js": "(async (x) => { for await (let [v = x ? 1 : 2] of [[], [1]]); })(1);",
        "declared.js": "(function (x) {\nif (x) return;\nfunction later() {}\n})(true);",
    }
    wrapped = {name: f"try {{ {text} }} catch {{}}\n".encode() for name, text in programs.items()}
    [found] = against_istanbul(project, wrapped, ["plain"]).values()
    assert (found.unmatched, found.false_credits, found.overcounts, found.false_denials) == ([], [], [], [])
    assert found.covered["statements"] < found.ours["statements"]


def test_a_case_that_only_the_compiled_code_falls_into_earns_nothing(project):
    program = b"switch (use() + 5) { case 5: case 6: use(1); break; case 7: }\n"
    [found] = against_istanbul(project, {"last.js": program}, ["fallen"]).values()
    assert (found.false_credits, found.ours["branches"]) == ([], 3)


def test_the_result_does_not_depend_on_how_many_captures_are_judged_together(project, monkeypatch):
    source = "exports.f = (x, y) => {\n  if (x) y = 1;\n  return y || 2;\n};\n"
    folder = project.write({"f.js": source}).base / "captures"
    for call in ("f(1)", "f(0)", "f(0)", "f(0, 1)"):
        node(project, "-e", f'require("./f.js").{call}', NODE_V8_COVERAGE=str(folder))
    layer = layer_of_plain_captures(folder, project.root)
    layer = structs.replace(layer, captures=[structs.replace(one, test=one.file) for one in layer.captures])
    together = measured(project, ["f.js"], (folder, layer))
    arms = [arm for branch in together.files[0].branches for arm in branch.arms]
    assert [(arm.count, arm.by.bit_count()) for arm in arms] == [(1, 1), (3, 3), (4, 4), (2, 2)]
    monkeypatch.setattr("truegreen.features.coverage.javascript.measure._MOST_WAITING", 0)
    assert measured(project, ["f.js"], (folder, layer)) == together
