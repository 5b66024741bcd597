// Prints, as JSON, every [importer, target, isTypeOnly] that oxc finds among a repository's files.
// Usage: node graph_oracle.mjs TOOLS_FOLDER < files.json, from the repository's root.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, resolve } from "node:path";

const requireTool = createRequire(join(process.argv[2], "package.json"));
const { parseSync, Visitor } = requireTool("oxc-parser");
const { ResolverFactory } = requireTool("oxc-resolver");

const CONDITIONS = [["import"], ["require"], ["types", "import"], ["@zod/source", "import"], ["browser", "import"]];
const resolvers = CONDITIONS.map(
  (conditions) =>
    new ResolverFactory({
      tsconfig: "auto",
      conditionNames: [...conditions, "node"],
      extensions: [".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".json", ".d.ts"],
      extensionAlias: {
        ".js": [".ts", ".tsx", ".js", ".d.ts"],
        ".mjs": [".mts", ".mjs"],
        ".cjs": [".cts", ".cjs"],
        ".ts": [".ts", ".d.ts"],
      },
    }),
);

function importsOf(file) {
  const found = [];
  const add = (source, isTypeOnly = false) => {
    const value = source?.quasis?.length === 1 ? source.quasis[0].value.cooked : source?.value;
    if (typeof value === "string") found.push([value, isTypeOnly]);
  };
  new Visitor({
    ImportDeclaration: (node) => add(node.source, node.importKind === "type"),
    ExportNamedDeclaration: (node) => add(node.source, node.exportKind === "type"),
    ExportAllDeclaration: (node) => add(node.source, node.exportKind === "type"),
    ImportExpression: (node) => add(node.source),
    TSImportType: (node) => add(node.source, true),
    TSImportEqualsDeclaration: (node) => add(node.moduleReference.expression, node.importKind === "type"),
    CallExpression: (node) => node.callee.name === "require" && add(node.arguments[0]),
  }).visit(parseSync(file, readFileSync(file, "utf8")).program);
  return found;
}

const edges = [];
for (const file of JSON.parse(readFileSync(0, "utf8"))) {
  for (const [specifier, isTypeOnly] of importsOf(file)) {
    const targets = new Set(resolvers.map((resolver) => resolver.resolveFileSync(resolve(file), specifier).path));
    for (const target of targets) {
      if (target) edges.push([file, relative(".", target), isTypeOnly]);
    }
  }
}
console.log(JSON.stringify(edges));
