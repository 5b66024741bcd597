"""Which scripts count for a source, and what captures that are odd or damaged come to."""

import json

import pytest

from tests.features.coverage.harness import HERE, measured, node
from tests.support.istanbul import Comparison, oracle_modules
from truegreen.features.coverage.javascript.plain_captures import layer_of_plain_captures
from truegreen.features.coverage.measurement import State, Witness
from truegreen.model.covered import Ratio
from truegreen.model.verdict import Refusal

PICK = """\
var name = "NAME, which makes this copy unlike the others";
function pick(n) {
  return n ? 'one' : 'none';
}
var last = pick;
"""
COUNTED = {"whole": 1, "saved": 1, "wrapped": 1, "first": 2, "second": 1, "left": 1, "right": 1, "chained": 1}
UNMAPPED = ["fragment", "old", "quoted", "commented", "continued", "unquoted", "broken", "moved"]


def test_a_script_is_known_by_its_bytes_or_its_map(project):
    counts = COUNTED | {"external": 1, "windows": 1} | dict.fromkeys([*UNMAPPED, "stale", "inner"], 0) | {"outer": 1}
    project.write({f"src/{name}.js": PICK.replace("NAME", name) for name in counts})
    inner = 'function pick(n) {\n  return n ? "a source that another holds whole" : 0;\n}\n'
    project.write({"src/inner.js": inner, "src/outer.js": f"{inner}var more = 0x1;\n"})
    project.write({"vendor/old-build.js": PICK + "pick(1);"})
    project.write({"src/windows.js": PICK.replace("NAME", "CRLF").replace("\n", "\r\n").encode()})
    project.write({"scenes.test.cjs": (HERE / "scenes.cjs").read_bytes(), ".gitignore": "node_modules"})
    (project.root / "node_modules").symlink_to(oracle_modules())
    project.configure('[gates.unit]\nrunner = "node"\n[coverage]\nsources = ["src/**"]').commit()
    result = project.truegreen("coverage", "--format", "json")
    assert result.code == 0, project.truegreen("show").text
    report = json.loads((result.run_dir / "coverage/coverage-final.json").read_text())
    found = {path.rpartition("/")[2].removesuffix(".js"): file["b"]["0"] for path, file in report.items()}
    assert found == {name: [count, 0] for name, count in counts.items()}
    unmapped = {entry["url"]: entry["why"] for entry in result.json["unmapped"] if entry["url"] != "(no URL)"}
    assert sorted(unmapped) == sorted([*UNMAPPED, "map in a string", (project.root / "vendor/old-build.js").as_uri()])
    assert "sourcesContent" in unmapped["unquoted"] and "lacks `mappings`" in unmapped["broken"]
    assert "does not fit" in unmapped["moved"]

    result = project.write({"with-stale": ""}).truegreen("coverage", "--format", "json")
    assert (result.code, result.json["report_dir"]) == (3, None)
    assert [(found["id"], found["path"]) for found in result.json["diagnostics"]] == [
        ("stale-source-map", "src/stale.js")
    ]


def plain(project, sources, *commands):
    folder = project.base / "captures"
    for command in commands:
        node(project, "-e", command, NODE_V8_COVERAGE=str(folder))
    return measured(project, sources, (folder, layer_of_plain_captures(folder, project.root)))


def arms(file):
    return [[arm.count if arm.state is not State.UNPROVABLE else "?" for arm in it.arms] for it in file.branches]


def test_checkpoints_add_up_within_an_instance_before_they_are_judged(project):
    source = "exports.g = function* (x) {\n  if (x) yield 1;\n  exports.done = true;\n};\n"
    command = 'const it = require("./g.js").g(1); it.next(); require("v8").takeCoverage(); it.next();'
    # Node names a capture by the millisecond, so the one at exit must wait for another, or it replaces the first.
    command += "for (const taken = Date.now(); Date.now() < taken + 2; );"
    measurement = plain(project.write({"g.js": source}), ["g.js"], command, command)
    assert len(list((project.base / "captures").iterdir())) == 4
    # Alone, the second checkpoint shows the statement after the `if` and not the arm, as if the test had been false.
    assert arms(measurement.files[0]) == [[2, 0]]


def test_nothing_is_credited_after_a_throw_that_the_compiler_foresees(project):
    source = "exports.f = function (x) {\n  String()++;\n  if (x) return 1;\n};\n"
    [file] = plain(project.write({"f.js": source}), ["f.js"], 'try { require("./f.js").f(1) } catch {}').files
    assert arms(file) == [["?", "?"]]


def test_a_name_inside_with_may_be_a_getter_that_throws(project):
    source = "const x = 1;\nwith ({ get x() { throw 1; } }) {\n  x;\n  exports.y = 2;\n}\n"
    [file] = plain(project.write({"f.js": source}), ["f.js"], 'try { require("./f.js") } catch {}').files
    assert {item.span.line for item in file.statements if item.count} == {1, 2}


def test_two_processes_with_one_id_do_not_lend_each_other_counts(project):
    text = "exports.f = (x) => (x ? 1 : 2);\n"
    project.write({"a.js": text, "b.js": text, "run.js": "require(`./${process.argv[2]}.js`).f(+process.argv[3]);"})
    folder = project.base / "captures"
    for name, argument in (("a", 1), ("b", 0)):
        node(project, "run.js", name, argument, NODE_V8_COVERAGE=str(folder))
    for index, capture in enumerate(sorted(folder.iterdir())):
        capture.rename(folder / f"coverage-7-{index}-0.json")
    assert [arms(file) for file in plain(project, ["a.js", "b.js"]).files] == [[[1, 0]], [[0, 1]]]


def test_a_call_without_blocks_proves_nothing_and_takes_no_count_from_around_it(project):
    project.write({"late.js": "exports.f = function (x) {\n  return x ? 1 : 2;\n};\n"})
    late = """
        const session = new (require("inspector").Session)(); session.connect(); session.post("Profiler.enable");
        session.post("Profiler.startPreciseCoverage", { callCount: true, detailed: false });
        require("./late.js").f(1);
        session.post("Profiler.takePreciseCoverage", (_, taken) => console.log(JSON.stringify(taken)));
    """
    (project.base / "captures").mkdir()
    (project.base / "captures/late.json").write_text(node(project, "-e", late))
    alone = plain(project, ["late.js"])
    assert (arms(alone.files[0]), alone.files[0].functions[0].item.count) == ([["?", "?"]], 0)
    calls = [(call.function, call.line, call.capture) for call in alone.calls_without_blocks]
    assert calls == [("(top level)", 1, "captures/late.json"), ("(anonymous)", 1, "captures/late.json")]
    assert [found.id for found in alone.without_blocks] == ["call-without-blocks"] * 2

    both = plain(project, ["late.js"], 'require("./late.js").f(0)')
    assert (arms(both.files[0]), len(both.calls_without_blocks), both.without_blocks) == ([["?", 1]], 2, [])
    assert (both.witnesses, both.files[0].branches[0].arms[1].by) == ([Witness("captures", "")], 1)


def test_plain_captures_of_typescript_of_an_edited_file_and_of_a_damaged_run(project):
    typed = "export function f(x: number, /* é */ y?: 'é😀') {\n  return x ? 1 : 2;\n}\n"
    project.write({"typed.mts": typed, "edited.js": "exports.x = 1 ? 2 : 3;\n", "wrong.js": "let a;\nif (a) ]\n"})
    node(project, "-e", 'require("./typed.mts").f(1); require("./edited.js")', NODE_V8_COVERAGE="../captures")
    project.write({"edited.js": "exports.x = 10 ? 2 : 3;\n"})
    (project.base / "captures/cut.json").write_text('{"result": [{"scriptId": "1", ')
    measurement = plain(project, ["typed.mts", "edited.js", "wrong.js"])
    edited, typed, _ = measurement.files
    assert (arms(edited), arms(typed)) == ([[0, 0]], [[1, 0]])
    assert typed.bytes == Ratio(proven=50, total=51)
    assert [entry.url.rpartition("/")[2] for entry in measurement.unmapped] == ["edited.js"]
    faults = [(fault.id, fault.line) for fault in measurement.faults]
    assert faults == [("source-unreadable", 2), ("capture-damaged", None)]
    with pytest.raises(Refusal, match="no captures"):
        layer_of_plain_captures(project.root, project.root)


def test_the_denominator_of_typescript_and_jsx_is_istanbuls(project):
    source = """\
        /* istanbul ignore file */
        import type { T } from "t";
        enum Colour { Red = 1 }
        declare const ambient: number;
        namespace N { export const inner = 1; }
        abstract class A<X> {
          abstract gone(): void;
          declare typed: X;
          private field?: number = 1;
          constructor(private readonly given = 2, public other?: X) {}
          overloaded(a: string): void;
          overloaded(a: any) { for (let i = 0, j = 1; i < j; i++) a!.b?.(); }
          #hidden() { return 1; }
          static { "use strict"; }
        }
        export default function <X,>({ a = 1 }: T) {
          "a directive";
          use(a && a!.b || a, a || a as X || a);
          /* c8 ignore next */
          return <p {...a} id={a ? 1 : 2}>{((a as X) && (a || 1)!) ?? <b />}</p>;
        }
    """
    instrument = """
        const instrumenter = require("istanbul-lib-instrument").createInstrumenter({
          esModules: true, parserPlugins: ["typescript", "jsx"] });
        instrumenter.instrumentSync(fs.readFileSync("a.tsx", "utf8").replace("istanbul", "whatever"), "a.tsx");
        console.log(JSON.stringify(instrumenter.lastFileCoverage()));
    """
    measurement, found = measured(project.write({"a.tsx": source}), ["a.tsx"]), Comparison()
    found.add(measurement.files[0], json.loads(node(project, "-e", instrument)))
    assert (measurement.faults, found.unmatched, found.ours["branches"]) == ([], [], 15)
