// Gives each Node or Python child a probe and a journal of its own, and notes every other program.
"use strict";

const { closeSync, existsSync, openSync, readSync } = require("node:fs");
const { basename, join, resolve } = require("node:path");
const threads = require("node:worker_threads");
const { caller, dispatch } = require("./callers.cjs");
const { VARIABLE, doubt, guarded, newName, settings, unwatched } = require("./journal.cjs");
const { binding, functionsOf, spy, wrap } = require("./wrap.cjs");

const START = join(__dirname, "start.cjs");
// What goes before the value of each variable through which a probe arrives.
const PREFIXES = {
  NODE_OPTIONS: `--require ${JSON.stringify(START)} `,
  PYTHONPATH: `${join(__dirname, "../python-path/at-start")}:`,
};
const POOL = /\/node_modules\/(vitest\/dist\/workers|tinypool|jest-worker)\//;
const COUNTS_CORES = /\/node_modules\/tinypool\//;
const PLAIN_COMMAND = /^[^$`;&|<>(){}[\]*?~#\\\n]*$/;
const STARTS_NOTHING = new Set(["Process", "constructor", "getEnvPairs", "kill"]);
const ESBUILD_BUNDLES = Buffer.from("command\x03\x05\0\0\0build");

/** Until the runner is known to be this process, its children may be the runner, and get what it got. */
let isLauncher = settings?.role === "main";
const launched = [];

/** Takes the probe out of the environment, so that a test sees the one that it would have had. */
function claim() {
  isLauncher = false;
  delete process.env[VARIABLE];
  const rest = process.env.NODE_OPTIONS?.replace(PREFIXES.NODE_OPTIONS, "");
  if (rest) process.env.NODE_OPTIONS = rest;
  else delete process.env.NODE_OPTIONS;
  for (const fact of launched.splice(0)) dispatch.route(...fact);
}

/** Settings for a new journal. What a runner's own workers use is not the main process's to answer for. */
function enrol(words) {
  const role = settings.role === "main" && POOL.test(words) ? "pooled" : "child";
  const name = newName();
  if (role === "child") dispatch.route("child", name, caller());
  return { ...settings, name, role, capture: settings.capture && { ...settings.capture, own: false } };
}

function variableFor(program) {
  if (/^node(js)?$/.test(basename(program)) || program === process.execPath) return "NODE_OPTIONS";
  return /^python[\d.]*$/.test(basename(program)) ? "PYTHONPATH" : undefined;
}

/** The program that the first line of a script names. */
function interpreterOf(program, cwd, env) {
  const folders = program.includes("/") ? [""] : (env.PATH ?? "").split(":");
  const path = folders.map((folder) => resolve(cwd || "", folder, program)).find((found) => existsSync(found));
  try {
    const [descriptor, head] = [openSync(path), Buffer.alloc(256)];
    readSync(descriptor, head);
    closeSync(descriptor);
    return /^#!\s*(?:\S*\/env\s+)?(\S+)/.exec(head.toString())?.[1] ?? "";
  } catch {
    return "";
  }
}

const isPlainShell = ({ file, args }) => file === "/bin/sh" && args[1] === "-c" && PLAIN_COMMAND.test(args[2]);

/** The program that will run: a shell that is given one plain command only starts it. */
function programOf(options) {
  const { file, args } = options;
  return isPlainShell(options) ? (/^\s*(["']?)([^=]*?)\1(\s|$)/.exec(args[2])?.[2] ?? file) : file;
}

/** What git can learn of the tree depends on what it is asked, so its whole command is noted. */
function factAbout(program, options) {
  if (program !== "git") return ["program", program];
  return ["git", isPlainShell(options) ? options.args[2] : options.args.join(" ")];
}

/** Coverage is asked of every program, since any may start Node or Python in its turn. */
function passCaptureOn(options, env) {
  const { prefixes, fixed, left_alone: leftAlone } = settings.capture;
  const words = [basename(options.file), ...options.args.slice(1)].join(" ");
  if (isLauncher || env[VARIABLE] || new RegExp(leftAlone).test(words)) return;
  for (const [name, prefix] of Object.entries(prefixes)) {
    if (!env[name]?.startsWith(prefix.slice(0, -1))) env[name] = (prefix + (env[name] ?? "")).replace(/:$/, "");
  }
  Object.assign(env, fixed, { [VARIABLE]: JSON.stringify(enrol(words)) });
  setVariables(options, env);
}

/** What a native `spawn` was given, in one object or, from Node 24.20, one by one. Undefined for any other shape. */
function optionsOf(given) {
  const [file, args, cwd, envPairs, stdio] = given;
  const options = typeof file === "object" ? file : { file, args, cwd, envPairs, stdio };
  const isKnown =
    typeof options?.file === "string" &&
    typeof (options.cwd ?? "") === "string" &&
    [options.args, options.envPairs, options.stdio].every(Array.isArray);
  return isKnown ? options : undefined;
}

/** In place, since Node holds the same list. */
function setVariables({ envPairs }, env) {
  envPairs.splice(0, envPairs.length, ...Object.entries(env).map((pair) => pair.join("=")));
}

function doubtChild() {
  doubt("it starts a program in a way that cannot be watched");
}

const beforeSpawn = guarded((given) => {
  const options = optionsOf(given);
  if (!options) {
    doubtChild();
    return;
  }
  const env = Object.fromEntries(options.envPairs.map((pair) => pair.split(/=(.*)/s, 2)));
  if (settings.capture) {
    passCaptureOn(options, env);
    const started = programOf(options);
    if (settings.capture.marked && variableFor(started) !== "NODE_OPTIONS") dispatch.route("program", started, caller());
    return;
  }
  const program = programOf(options);
  if (options.file === "/bin/sh" && COUNTS_CORES.test(caller())) return;
  const variable = variableFor(program) ?? variableFor(unwatched(() => interpreterOf(program, options.cwd, env)));
  if (basename(program) === "esbuild" && options.args.some((word) => word.startsWith("--service="))) {
    watchEsbuild(options.stdio[0].handle);
  } else if (isLauncher) {
    if (variable !== "NODE_OPTIONS" || !env[VARIABLE]) launched.push([...factAbout(program, options), caller()]);
  } else if (variable && !env[VARIABLE]) {
    // A child that has the variable already belongs to a run that the test itself has started.
    env[VARIABLE] = JSON.stringify(enrol(options.args.join(" ")));
    env[variable] = (PREFIXES[variable] + (env[variable] ?? "")).replace(/:$/, "");
    setVariables(options, env);
  } else {
    dispatch.route(...factAbout(program, options), caller());
  }
});

/** Its transforms read no file. The runner's config is bundled too, but the runner names what that read. */
function watchEsbuild(input) {
  const look = guarded(([, data]) => {
    const chunks = [data].flat().filter((chunk) => chunk instanceof Uint8Array);
    const bundles = chunks.some((chunk) => Buffer.prototype.includes.call(chunk, ESBUILD_BUNDLES));
    if (bundles && !isLauncher) dispatch.route("program", "esbuild's bundler", "");
  });
  for (const name of ["writeBuffer", "writev"]) {
    Object.defineProperty(input, name, { value: input[name], writable: true });
    spy(input, name, look);
  }
}

/** A thread inherits its parent's preloads, unless it is given options or variables of its own. */
function withProbe(options) {
  const hasOwnEnv = typeof options?.env === "object" && options.env !== null;
  if (!options?.execArgv && !hasOwnEnv) return options;
  const env = options.env ?? process.env;
  if (typeof env === "symbol") return { ...options, execArgv: ["--require", START, ...options.execArgv] };
  return { ...options, env: { ...env, NODE_OPTIONS: PREFIXES.NODE_OPTIONS + (env.NODE_OPTIONS ?? "") } };
}

function watchChildren() {
  const processes = binding("process_wrap");
  for (const owner of [processes, processes.Process.prototype, binding("spawn_sync")]) {
    for (const name of functionsOf(owner).filter((key) => !STARTS_NOTHING.has(key))) {
      spy(owner, name, name === "spawn" ? beforeSpawn : doubtChild);
    }
  }
  spy(process, "execve", ([file]) => dispatch.route("program", String(file), ""));
  // The one thread that is not started as a `Worker` is that of the module hooks. It shares this journal.
  const forHooks = { ...settings, role: "hooks" };
  threads.setEnvironmentData(VARIABLE, forHooks);
  wrap(threads, "Worker", {
    construct(Worker, [entry, options], kind) {
      threads.setEnvironmentData(VARIABLE, enrol(options?.eval ? "" : String(entry)));
      try {
        return Reflect.construct(Worker, [entry, withProbe(options)], kind);
      } finally {
        threads.setEnvironmentData(VARIABLE, forHooks);
      }
    },
  });
}

module.exports = { claim, watchChildren };
