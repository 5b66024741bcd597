"""Which files a gate with `{files}` or `self_contained` checks again, with real linters."""

import json
import shutil

import pytest

from scripts.toolchain import checkers

SOURCES = {
    "src/leaf.ts": "export const leaf = 1;\n",
    "src/kind.ts": "export type Kind = number;\n",
    "src/middle.ts": 'import { leaf } from "./leaf";\nexport const middle = leaf;\n',
    "src/top.ts": 'import { middle } from "./middle";\nexport const top = middle;\n',
    "src/typed.ts": 'import type { Kind } from "./kind";\nexport const typed: Kind = 1;\n',
    "src/[id].ts": "export const id = 1;\n",
    "-dash.ts": "export const dash = 1;\n",
}
EVERY = set(SOURCES)
# It fails for each file that holds a word of `banned.txt`, and names those files.
GREP = '#!/bin/sh\necho "child of $#"\n! grep -H -f banned.txt "$@"\n'
# It fails for a file whose import holds `BAD`.
FOLLOWING = """\
    #!/bin/sh
    for file; do
      for name in $(sed -n 's/.* from "\\.\\/\\(.*\\)";/\\1/p' "$file"); do
        grep -q BAD "src/$name.ts" && echo "$file: bad import" && exit 1
      done
    done
    exit 0
"""


def gate(*words, more="", each="**/*.ts"):
    return f'[gates.lint]\neach = ["{each}"]\nrun = {json.dumps([*words, "{files}"])}\n{more}'


def green(project, config, files):
    project.configure(config).commit(SOURCES | files)
    return project.check()


def with_checkers(project):
    (project.root / "node_modules").symlink_to(checkers())
    return project.write({".gitignore": "node_modules\n", "package.json": '{\n  "version": "1.0.0"\n}\n'})


def chosen(project, files, *options, **env):
    """The files that would run after an edit, which is then taken back."""
    found = project.stage(files).plan(*options, **env).files()
    project.git("reset", "-q", "--hard")
    return found


def edit(path):
    return {path: SOURCES[path] + "export const more = 2;\n"}


def statuses(result):
    return {test["file"]: test["status"] for test in result.gate()["tests"] if test["action"] == "run"}


def test_one_child_checks_the_changed_files_and_their_importers(project):
    extra = {"lint.sh": GREP, "banned.txt": "BAD\n", "README.md": "a", "src/data/a.json": "1"}
    first = green(project, gate("./lint.sh"), extra)
    assert (first.run_dir / first.gate()["log"]).read_text() == f"child of {len(EVERY)}\n"
    assert chosen(project, edit("src/leaf.ts")) == {"src/leaf.ts", "src/middle.ts", "src/top.ts"}
    assert chosen(project, edit("src/kind.ts")) == {"src/kind.ts", "src/typed.ts"}
    assert chosen(project, {"src/leaf.ts": None}) == {"src/middle.ts", "src/top.ts"}
    assert chosen(project, {"README.md": "ab", "new.md": "", "src/data/b.json": "1"}) == set()
    assert chosen(project, {"src/new.ts": "export {};\n"}) == {"src/new.ts"}
    assert chosen(project, {"src/unknown-config": ""}) == EVERY - {"-dash.ts"}
    assert chosen(project, {"banned.txt": "WORSE\n"}) == EVERY
    assert chosen(project, {"lint.sh": GREP + "\n"}) == EVERY


def test_global_declarations_reach_every_file(project):
    declares = 'import type { Kind } from "./kind";\ndeclare global { var kind: Kind }\n'
    green(project, gate("./lint.sh"), {"lint.sh": GREP, "banned.txt": "BAD\n", "src/global.ts": declares})
    assert chosen(project, edit("src/kind.ts")) >= EVERY
    assert chosen(project, {"src/global.ts": "export {};\n"}) >= EVERY
    assert chosen(project, {"src/global.ts": declares + "const own = 1;\n"}) == {"src/global.ts"}
    assert chosen(project, {"src/kind.ts": "/** @deprecated */\n" + SOURCES["src/kind.ts"]}) >= EVERY
    assert chosen(project, {"src/new.d.ts": "declare var a: 1;\n"}) >= EVERY
    assert chosen(project, {"src/[id].ts": 'import "package-with-globals";\n'}) >= EVERY


def test_the_only_import_of_a_global_file_reaches_every_file(project):
    files = {"extra/a.mts": "export {};\ndeclare global { var a: 1 }\n", "src/set-up.ts": 'import "../extra/a.mts";\n'}
    green(project, gate("./lint.sh"), {"lint.sh": GREP, "banned.txt": "BAD\n"} | files)
    assert chosen(project, {"src/set-up.ts": "export {};\n"}) >= EVERY
    assert chosen(project, {"src/new.ts": files["src/set-up.ts"]}) == {"src/new.ts"}


@pytest.mark.parametrize("how", ["no trace", "named base"])
def test_with_no_record_the_graph_and_the_names_decide(project, how):
    project.configure(gate("./lint.sh")).commit(SOURCES | {"lint.sh": GREP, "banned.txt": "BAD\n"})
    options = ["--base", "HEAD"]
    env = {}
    if how == "no trace":
        options = []
        env = {"TRUEGREEN_TRACE": "off"}
        project.check(**env)
    edits = edit("src/middle.ts") | {"README.md": ""}
    assert chosen(project, edits, *options, **env) == {"src/middle.ts", "src/top.ts"}
    assert chosen(project, {"banned.txt": "WORSE\n"}, *options, **env) == EVERY


def test_a_failure_names_its_files_and_gives_the_others_no_pass(project):
    hiding = '#!/bin/sh\n! grep -l BAD "$@" | head -1 | grep .\n'
    green(project, gate("./lint.sh"), {"lint.sh": hiding})
    bad = dict.fromkeys(("src/[id].ts", "src/top.ts"), "export const BAD = 1;\n")
    project.stage(bad | edit("-dash.ts"))
    assert statuses(project.check(expect=1)) == {"-dash.ts": None, "src/[id].ts": "fail", "src/top.ts": None}
    settled = statuses(project.check("--keep-going", expect=1))
    assert settled == {"-dash.ts": "pass", "src/[id].ts": "fail", "src/top.ts": "fail"}


def test_a_failure_that_names_no_file_is_the_gates_own(project):
    project.configure(gate("sh", "-c", "exit 2")).commit(SOURCES)
    failed = project.check(expect=1)
    assert failed.ids == {"exit-status"}
    assert project.plan().files() == EVERY


def test_self_contained_chooses_only_the_changed_files(project):
    green(project, gate("./lint.sh", more="self_contained = true"), {"lint.sh": GREP, "banned.txt": "BAD\n"})
    assert chosen(project, edit("src/leaf.ts")) == {"src/leaf.ts"}
    assert chosen(project, {"banned.txt": "WORSE\n"}) == EVERY


def test_a_whole_run_refutes_a_false_claim(project):
    first = green(project, gate("./lint.sh", more="self_contained = true"), {"lint.sh": FOLLOWING})
    assert "not-self-contained" in first.ids
    project.stage({"src/leaf.ts": "export const BAD = 1;\n"})
    assert statuses(project.check(expect=1))["src/middle.ts"] == "fail"


def test_a_claim_that_a_later_run_refutes_brings_in_the_other_files(project):
    only_for_marked = FOLLOWING.replace("for file; do", 'for file; do grep -q kind "$file" || continue')
    first = green(project, gate("./lint.sh", more="self_contained = true"), {"lint.sh": only_for_marked})
    assert "not-self-contained" not in first.ids
    project.stage(edit("src/typed.ts") | {"src/leaf.ts": "export const leaf = 2;\n"})
    refuted = project.check()
    assert "not-self-contained" in refuted.ids
    assert refuted.files() == EVERY
    assert "src/typed.ts" in chosen(project.commit(), edit("src/kind.ts"))


ESLINT = """\
    import ts from "typescript-eslint";
    const name = "rule";
    const { default: local } = await import(`${process.cwd()}/tools/${name}.ts`);
    export default [
      { ignores: ["**/kind.*"] },
      {
        files: ["**/*.ts"],
        languageOptions: { parser: ts.parser, parserOptions: { %s } },
        plugins: { ts: ts.plugin, own: { rules: { local } } },
        rules: { "no-debugger": "error", "no-empty": "warn", "own/local": "error", %s },
      },
    ];
"""
RULE = {"tools/rule.ts": "export default { create: () => ({}) };\n"}


def test_eslint_with_no_rule_that_opens_an_import_checks_only_the_changed_files(project):
    config = gate("eslint", "--no-warn-ignored", each="**")
    other = {".prettierrc": "{}", "vite.config.ts": ""}
    (project.root / "link.md").symlink_to("a.md")
    green(with_checkers(project), config, RULE | {"eslint.config.mjs": ESLINT % ("", ""), "a.md": ""} | other)
    assert chosen(project, {".prettierrc": "[]", "vite.config.ts": "export {};\n"}) == {"vite.config.ts"}
    assert chosen(project, {"a.md": "ignored", "src/kind.ts": "debugger;\n"}) == set()
    assert chosen(project, edit("src/leaf.ts")) == {"src/leaf.ts"}
    assert chosen(project, {"src/leaf.ts": None}) == {"src/middle.ts"}
    assert chosen(project, {"tools/rule.ts": RULE["tools/rule.ts"] + "\n"}) >= EVERY
    assert chosen(project, {"package.json": '{\n  "version": "1.0.1"\n}\n'}) == set()
    assert chosen(project, {"src/eslint.config.js": "export default [];\n"}) >= EVERY

    bad = {"src/[id].ts": "debugger;\n", "src/new.md": "", "-dash.ts": "if (1) {}\n"}
    found = statuses(project.stage(bad).check("--keep-going", expect=1))
    assert found == {"src/[id].ts": "fail", "src/new.md": "pass", "-dash.ts": "pass"}


def test_eslint_with_types_finds_what_an_edit_does_to_an_importer(project):
    files = {
        "eslint.config.mjs": ESLINT % ("projectService: true", '"ts/no-floating-promises": "error"'),
        "tsconfig.json": '{ "compilerOptions": { "lib": ["es2020"], "types": [] } }',
        "src/work.ts": "export function work() {}\n",
        "src/user.ts": 'import { work } from "./work";\nwork();\n',
    }
    green(with_checkers(project), gate("eslint", "--no-warn-ignored"), RULE | files)
    assert chosen(project, {"tools/rule.ts": RULE["tools/rule.ts"] + "\n"}) >= EVERY
    project.stage({"src/work.ts": "export async function work() {}\n"})
    assert statuses(project.check(expect=1)) == {"src/user.ts": "fail", "src/work.ts": None}


READING_RULE = """\
    import fs from "node:fs";
    export default {
      create: (context) => ({
        Identifier(node) {
          const words = fs.readFileSync("src/words.ts", "utf8") + fs.readdirSync("src/pages");
          if (words.includes(node.name)) context.report({ node, message: "taken" });
        },
      }),
    };
"""


def test_what_a_rule_reads_or_lists_by_itself_counts_for_every_file_beside_types(project):
    files = {
        "eslint.config.mjs": ESLINT % ("projectService: true", '"ts/no-floating-promises": "error"'),
        "tsconfig.json": '{ "compilerOptions": { "lib": ["es2020"], "types": [] } }',
        "tools/rule.ts": READING_RULE,
        "src/words.ts": "export {};\n",
        "src/pages/0.ts": "export {};\n",
    }
    green(with_checkers(project), gate("eslint", "--no-warn-ignored", each="src/**/*.ts"), files)
    assert "src/top.ts" in chosen(project, {"src/pages/top.ts": "export {};\n"})
    assert chosen(project, edit("src/top.ts") | {"src/new.ts": "export {};\n"}) == {"src/top.ts", "src/new.ts"}
    project.stage({"src/words.ts": "export {}; // top\n"})
    assert statuses(project.check(expect=1))["src/top.ts"] == "fail"


@pytest.mark.parametrize("option", ["--rules=tools/banned.grit", "--quiet"])
def test_a_file_of_the_gate_that_its_command_or_a_config_names_reaches_every_file(project, option):
    config = gate("./lint.sh", option, each="**")
    named = '{"plugins": ["tools/banned.grit"]}' if option == "--quiet" else "{}"
    files = {"lint.sh": '#!/bin/sh\nshift\ncat "$@"\n', "biome.json": named, "tools/banned.grit": "a"}
    green(project, config, files)
    assert chosen(project, {"tools/banned.grit": "b"}) >= EVERY


def test_prettier_keeps_its_claim_and_heeds_its_own_files_that_are_settings(project):
    config = gate("prettier", "--check", "--ignore-unknown", more="self_contained = true", each="**")
    files = {"README.md": "# A\n", ".prettierrc": '"./style.json"\n', "style.json": "{}\n", "a.json": "{}\n"}
    first = green(with_checkers(project), config, files)
    assert first.ids == set()
    edits = {"README.md": "# B\n", "a.json": "[]\n"} | edit("src/leaf.ts")
    assert chosen(project, edits) == set(edits)
    assert chosen(project, {".editorconfig": ""}) >= EVERY
    project.stage({"style.json": '{ "semi": false }\n'})
    assert statuses(project.check(expect=1))["src/[id].ts"] == "fail"


def test_prettier_alone_heeds_a_config_behind_a_symlink_and_one_that_its_command_names(project):
    words = ("prettier", "--check", "-u", "--no-error-on-unmatched-pattern", "--ignore-path=left out.txt")
    (project.root / ".prettierrc").symlink_to("style.yaml")
    files = {"style.yaml": "semi: true\n", "left out.txt": ".prettierrc\n"}
    green(with_checkers(project), gate(*words, more="self_contained = true", each="**"), files)
    assert chosen(project, {"style.yaml": "semi: false\n"}) >= EVERY
    assert chosen(project, {"left out.txt": ""}) >= EVERY


def install(project, name, version):
    manifest = project.root / "node_modules" / name / "package.json"
    manifest.parent.mkdir(exist_ok=True)
    fields = json.loads(manifest.read_text()) if manifest.exists() else {"name": name}
    manifest.write_text(json.dumps(fields | {"version": version}))


@pytest.mark.parametrize("has_code", [False, True])
def test_prettier_alone_heeds_no_other_package_and_no_other_config(project, has_code):
    shutil.copytree(checkers() / "prettier", project.root / "node_modules/prettier")
    (project.root / "node_modules/.bin").mkdir()
    (project.root / "node_modules/.bin/prettier").symlink_to("../prettier/bin/prettier.cjs")
    files = {".gitignore": "node_modules\n", "package.json": "{}\n", "tsconfig.json": "{}\n"}
    if has_code:
        files["prettier.config.mjs"] = "export default {};\n"
    green(project, gate("prettier", "--check", "-u", more="self_contained = true", each="**"), files)

    edits = {"package.json": '{"private": true}', "tsconfig.json": "[]", ".npmrc": ""}
    assert (chosen(project, edits) >= EVERY) == has_code
    assert chosen(project, {"package.json": '{"prettier": {"semi": false}}'}) >= EVERY
    assert chosen(project, {"src/.prettierrc": "{}"}) >= EVERY - {"-dash.ts"}
    assert chosen(project, {".unheardofrc": "{}"}) >= EVERY
    install(project, "other", "1.0.0")
    assert (project.plan().files() >= EVERY) == has_code
    install(project, "prettier", "3.99.0")
    assert project.plan().files() >= EVERY


def test_a_word_in_a_tools_config_does_not_lead_to_truegreens_own(project):
    config = gate("./lint.sh", more='self_contained = true\n[gates.other]\nrun = "cat src/leaf.ts"')
    green(project, config, {"lint.sh": GREP, "banned.txt": "BAD\n", ".lintrc": "strict = true\n"})
    assert project.stage(edit("src/leaf.ts")).plan("lint").files() == {"src/leaf.ts"}
