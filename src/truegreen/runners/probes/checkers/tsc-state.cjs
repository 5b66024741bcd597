// Makes tsc, vue-tsc and tsgo incremental, with their state in a folder of truegreen's.
// Beside each state lies a note of the path that the compiler takes it to have.
"use strict";

const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const folder = process.env.TRUEGREEN_TSC_STATE;
const [, script = "", ...words] = process.argv;
const PROGRAM = /node_modules\/(?:.*\/)?(tsc|vue-tsc|tsgo)(?:\.js)?$/;
const NO_PLAIN_CHECK =
  /^(@|--?(w|watch|v|version|h|help|all|init|showConfig|listFilesOnly|clean|dry|force|i|incremental|assumeChangesOnlyAffectDirectDependencies)$)/i;

function versionOfCompiler() {
  if (PROGRAM.exec(script)[1] === "tsgo") return [7, 0];
  const paths = [path.dirname(fs.realpathSync(script))];
  const { version } = require(require.resolve("typescript/package.json", { paths }));
  return version.split(".").map(Number);
}

// Older compilers write their state in another form.
function isRecent() {
  try {
    const [major, minor] = versionOfCompiler();
    return major > 5 || (major === 5 && minor >= 6);
  } catch {
    return false;
  }
}

function stateFor(place) {
  const command = JSON.stringify([script, process.cwd(), words, place]);
  const state = path.join(folder, crypto.createHash("sha256").update(command).digest("hex"));
  fs.writeFileSync(`${state}.place`, place ?? state);
  return `${state}.json`;
}

// With `--build`, each project names the place of its own state.
function divertStates() {
  for (const name of ["openSync", "readFileSync", "statSync"]) {
    const original = fs[name];
    fs[name] = (file, ...rest) => {
      const isState = typeof file === "string" && file.endsWith(".tsbuildinfo");
      return original(isState ? stateFor(file) : file, ...rest);
    };
  }
}

if (PROGRAM.test(script) && !words.some((word) => NO_PLAIN_CHECK.test(word)) && isRecent()) {
  if (!/^--?(b|build)$/i.test(words[0] ?? "")) {
    process.argv.push("--incremental", "--tsBuildInfoFile", stateFor());
  } else if (versionOfCompiler()[0] < 7) {
    process.argv.push("--incremental");
    divertStates();
  }
}
