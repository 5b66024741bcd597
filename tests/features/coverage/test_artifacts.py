"""A committed userscript, its build, and the two comparisons that tie it to the sources."""

import pytest

from tests.features.coverage.harness import node
from tests.support.istanbul import oracle_modules

HEADER = "// ==UserScript==\r\n// @name Prices\r\n// ==/UserScript==\r\n\r\n"
CONFIG = """
[gates.bundle]
run = "node build.cjs"
inputs = ["src/**", "build.cjs"]
outputs = ["out/**"]
stage = "{stage}"

[gates.unit]
runner = "node"

[coverage]
sources = ["src/**"]
artifacts = [
    {{ path = "one.user.js", build = "bundle", built = "out/one.js" }},
    {{ path = "two.user.js", build = "bundle", built = "out/two.js" }},
]
"""
FILES = {
    ".gitignore": "out\nnode_modules\n",
    "build.cjs": """
        const options = { entryPoints: ["src/one.js", "src/two.js"], bundle: true, outdir: "out", sourcemap: true };
        require("esbuild").buildSync(options);
    """,
    "src/label.js": """\
        export function label(price) {
          if (price === 0) return "free";
          return price > 9 ? "dear" : "cheap";
        }
    """,
    "src/one.js": 'import { label } from "./label.js";\nglobalThis.one = label;\n',
    "src/two.js": 'import { label } from "./label.js";\nglobalThis.two = label;\n',
    "page.test.cjs": """
        const { readFileSync } = require("node:fs");
        const vm = require("node:vm");
        require("node:test")("both in one script", () => {
          const [one, two] = ["one", "two"].map((name) => readFileSync(`${name}.user.js`, "utf8"));
          const page = vm.createContext({});
          vm.runInContext(`var GM = {};\\n${one}\\n${two.replace(/^.*UserScript==/s, "")}\\nGM.done = true;`, page);
          page.one(0);
          page.two(0);
          page.two(10);
          vm.runInNewContext(`${one.replace("9", "8")}; one(1);`, {}, "old.js");
        });
    """,
}


def ship(project):
    node(project, "build.cjs")
    for name in ("one", "two"):
        code = (project.root / f"out/{name}.js").read_text().rpartition("//#")[0]
        shipped = HEADER + code.replace("  // src/label.js", "  /* shared */").replace("\n", "\r\n")
        project.write({f"{name}.user.js": shipped.encode()})


@pytest.fixture
def userscript(project):
    project.write(FILES).configure(CONFIG.format(stage="commit"))
    (project.root / "node_modules").symlink_to(oracle_modules())
    ship(project)
    return project.commit()


def test_artifacts_are_mapped_through_their_builds_and_copies_add_up(userscript):
    result = userscript.truegreen("coverage", "--format", "json")
    assert result.code == 0, result.text
    assert [file["path"] for file in result.json["files"]] == ["src/label.js", "src/one.js", "src/two.js"]
    lcov = (result.run_dir / "coverage/lcov.info").read_text().partition("end_of_record")[0]
    assert [line.rpartition(",")[2] for line in lcov.split() if line.startswith("BRDA")] == ["2", "1", "1", "0"]
    assert "FNDA:3,label" in lcov
    assert [entry["url"] for entry in result.json["unmapped"]] == ["old.js"]

    userscript.write({"src/label.js": FILES["src/label.js"].replace("9", "99")})
    result = userscript.truegreen("coverage", "--format", "json")
    assert (result.code, result.json["report_dir"], result.ids) == (3, None, {"artifact-differs"})


@pytest.mark.parametrize("stage", ["commit", "manual"])
def test_a_check_compares_whenever_an_artifact_or_its_sources_change(userscript, stage):
    userscript.configure(CONFIG.format(stage=stage)).commit().check()
    unrelated = userscript.write({"README.md": "Prices"}).check()
    assert [gate["action"] for gate in unrelated.json["gates"] if gate["name"] == "bundle"] in ([], ["reuse"])

    shipped = (userscript.root / "two.user.js").read_bytes()
    userscript.write({"two.user.js": shipped.replace(b"Prices", b"Labels")}).check()
    userscript.write({"two.user.js": shipped.replace(b'"dear"', b'"Dear"')})
    for arguments in ((), (), ("--base", "HEAD")):
        [problem] = userscript.check(*arguments, expect=1).gate("bundle")["diagnostics"]
        assert (problem["id"], problem["path"], problem["line"]) == ("artifact-differs", "two.user.js", 9)
    assert "is not that of out/two.js" in userscript.truegreen("check").text

    userscript.write({"two.user.js": shipped, "src/label.js": FILES["src/label.js"].replace("9", "99")})
    assert userscript.check(expect=1).ids == {"artifact-differs"}
    ship(userscript)
    userscript.check()


def test_a_build_must_give_a_map_of_todays_sources(userscript):
    build = FILES["build.cjs"]
    rewriting = 'for (const map of ["one", "two"].map((name) => `out/${name}.js.map`)) fs.writeFileSync(map, {});'
    old = rewriting.replace("{}", 'fs.readFileSync(map, "utf8").replace("> 9", "> 8")')
    for files, expected in (
        ({"build.cjs": f'{build} const fs = require("fs"); {old}'}, "stale-source-map"),
        ({"build.cjs": build.replace("sourcemap: true", "sourcemap: false")}, "artifact-unmapped"),
        ({"build.cjs": build.replace("bundle: true", "bundle: true, sourcesContent: false")}, "artifact-unmapped"),
        ({"build.cjs": build.replace('"out"', '"out/deeper"')}, "artifact-not-built"),
        ({"build.cjs": build, "one.user.js": None}, "artifact-missing"),
    ):
        assert userscript.write(files).check("bundle", expect=1).ids == {expected}


def test_a_source_that_the_map_quotes_otherwise_under_an_odd_name_is_no_silent_zero(userscript):
    renaming = """
        const fs = require("fs");
        for (const file of ["out/one.js.map", "out/two.js.map"]) {
          const map = fs.readFileSync(file, "utf8").replace("../src/label.js", "/elsewhere/src/label.js");
          fs.writeFileSync(file, map.replace("export function", "export  function"));
        }
    """
    result = userscript.write({"build.cjs": FILES["build.cjs"] + renaming}).truegreen("coverage", "--format", "json")
    [warning] = result.json["diagnostics"]
    assert (result.code, warning["id"], warning["path"]) == (0, "source-earned-nothing", "src/label.js")
