"""One source and one set of calls, through each runner's own compiler and wrapper."""

import json

import pytest

from scripts.toolchain import toolchain

SOURCE = """\
// é😀
import { limit } from "./limit.EXT";

export function band(price/*: number*/, names/*: string[]*/ = [])/*: string*/ {
  const sign = String("é😀") && price < 0 ? "-" : "";
  if (price === 0) return "free";
  switch (limit(price)) {
    case 1:
      names.push("one");
    case 2:
      return sign || names[0];
    default:
      JSON.parse("{");
      if (price) return "never";
  }
  return limit(price) ? "no" : "nor this";
}

export class Till {
  total/*: number*/ = limit(1) || 5;
  add = (price/*: number*/) => price && this.total;
  static unused() {
    return limit(2) ? 1 : 2;
  }
}
"""
LIMIT = "export const limit = (price/*: number*/) => Math.min(price, 3);\n"
CALLS = "band(0); band(1); band(1); try { band(7); } catch {} new Till().add(0);"
ARMS = [[4], [4, 4], [0, 4], [1, 3], [2, 2, 1], [2, 2], [0, 0], [0, 0], [1, 0], [1, 0], [0, 0]]


def typed(text, extension):
    text = text.replace("EXT", extension)
    return text.replace("/*", "").replace("*/", "") if extension == "ts" else text


def arms_of(project, path):
    result = project.commit().truegreen("coverage", "--format", "json")
    assert result.code == 0, project.truegreen("show").text
    assert {entry["url"] for entry in result.json["unmapped"]} <= {"(no URL)", "evalmachine.<anonymous>"}
    report = json.loads((result.run_dir / "coverage/coverage-final.json").read_text())
    [file] = [file for name, file in report.items() if name.endswith(path)]
    return list(file["b"].values()), list(file["f"].values())


@pytest.mark.parametrize(
    ("runner", "extension", "head"),
    [
        ("vitest3", "ts", 'import { test } from "vitest";'),
        ("vitest4", "js", 'import { test } from "vitest";'),
        ("vitest5", "ts", 'import { test } from "vitest";'),
        ("jest29", "js", ""),
        ("jest30", "js", ""),
        ("node", "ts", 'import test from "node:test";'),
        ("deno", "ts", "const test = Deno.test;"),
    ],
    ids=["vitest3", "vitest4", "vitest5", "jest29", "jest30", "node", "deno"],
)
def test_each_runner_gives_the_same_counts(project, runner, extension, head):
    source, limit = typed(SOURCE, extension), LIMIT
    if runner.startswith("jest"):
        source = source.replace("export ", "").replace(
            'import { limit } from "./limit.js"', 'const { limit } = require("./limit")'
        )
        source, limit = f"{source}module.exports = {{ band, Till }};\n", limit.replace("export const ", "exports.")
        head = 'const { band, Till } = require("./src/band");'
    else:
        head += f'import {{ band, Till }} from "./src/band.{extension}";'
    if runner[-1].isdigit():
        project.use(runner)
    project.write({"package.json": "{}" if runner.startswith("jest") else '{"type": "module"}'})
    saved = "\ufeff" + source.replace("\n", "\r\n")
    project.write({f"src/band.{extension}": saved.encode(), f"src/limit.{extension}": typed(limit, extension)})
    project.write({f"band.test.{extension}": f'{head}\ntest("bands", () => {{ {CALLS} }});'})
    project.configure(f'[gates.unit]\nrunner = "{runner.rstrip("0123456789")}"\n[coverage]\nsources = ["src/**"]')
    arms, functions = arms_of(project, f"band.{extension}")
    assert (sorted(arms), functions) == (sorted(ARMS), [4, 1, 0])


def test_the_script_of_a_vue_component_counts_and_its_template_does_not(project):
    component = """\
        <template><p>{{ label ? label : "none" }}</p></template>
        <script setup lang="ts">
        const props = defineProps<{ price: number }>();
        function name(price: number) {
          if (price === 0) return "free";
          return price > 9 ? "dear" : "cheap";
        }
        const label = name(props.price);
        </script>
    """
    test = """
        import { test } from "vitest"; import { createSSRApp } from "vue"; import Tag from "./src/Tag.vue";
        import { renderToString } from "vue/server-renderer";
        test("renders", () => renderToString(createSSRApp(Tag, { price: 10 })));
    """
    config = 'import vue from "@vitejs/plugin-vue"; export default { plugins: [vue()] };'
    project.write(
        {"src/Tag.vue": component, "tag.test.js": test, "vitest.config.mjs": config, ".gitignore": "node_modules"}
    )
    (project.root / "node_modules").symlink_to(toolchain().node_modules("vue"))
    project.configure('[gates.unit]\nrunner = "vitest"\n[coverage]\nsources = ["src/**"]')
    assert arms_of(project, "Tag.vue") == ([[0, 1], [1, 0]], [1])
