// Notes the files that Node's native code opens for itself, and each part of that code which is not known here.
"use strict";

const { statSync } = require("node:fs");
const { isBuiltin } = require("node:module");
const { doubt, guarded, nodeOptions, unwatched, watchedPath } = require("./journal.cjs");
const { plainPath, touch } = require("./touch.cjs");
const { functionsOf, quietly, spy } = require("./wrap.cjs");

/** The native parts of Node that open no file of the project, or that the probe watches. */
const KNOWN_BINDINGS = new Set(
  `async_context_frame async_wrap blob block_list buffer builtins cares_wrap cjs_lexer config constants contextify
  credentials crypto diagnostics_channel encoding_binding errors fs fs_dir fs_event_wrap heap_utils http2 http_parser
  icu inspector internal_only_v8 ipc_serdes js_stream locks messaging mksnapshot module_wrap modules options os
  performance permission pipe_wrap process_methods process_wrap profiler report sea serdes signal_wrap spawn_sync
  sqlite stream_pipe stream_wrap string_decoder symbols task_queue tcp_wrap timers tls_wrap trace_events tty_wrap
  types udp_wrap url url_pattern util uv v8 wasm_web_api watchdog webstorage worker zlib`.split(/\s+/),
);
// The options whose values are code that Node loads in the usual way, or no path.
const NAMES_NO_DATA = /^-(-require|r|-import|-(experimental-)?loader|-test.*|-conditions|C|-eval|e|-print|p)$/;
// A file that is missing today may be there tomorrow.
const NAMES_A_FILE = /file|config/;

/** Node adds a line to this list whenever it first loads one of its native parts. */
function watchBindings() {
  const list = process.moduleLoadList;
  const listener = new Proxy(Object.getPrototypeOf(list), {
    set(inherited, key, line, receiver) {
      const name = /^Internal Binding (.*)/.exec(line)?.[1];
      if (name && !KNOWN_BINDINGS.has(name)) doubt(`it uses Node's ${name}, which cannot be watched`);
      return Reflect.set(inherited, key, line, receiver);
    },
  });
  Object.setPrototypeOf(list, listener);
}

/** What is at a watched path, if anything. */
function entryAt(given) {
  if (watchedPath(given) === undefined) return undefined;
  try {
    return unwatched(() => statSync(given, { throwIfNoEntry: false }));
  } catch {
    return undefined;
  }
}

/** Node and OpenSSL read what options and variables name, such as certificates, before any preload runs. */
function noteStartingFiles() {
  const words = nodeOptions();
  for (const [index, word] of words.entries()) {
    const [option, value = words[index + 1]] = word.split(/=(.*)/s);
    if (!option.startsWith("-") || NAMES_NO_DATA.test(option) || !value || value.startsWith("-")) continue;
    if (NAMES_A_FILE.test(option) || entryAt(value)) touch("read", value);
  }
  if (words.some((word) => word.includes("config-file"))) touch("read", "node.config.json");
  for (const [name, value] of Object.entries(process.env)) {
    const entry = value && entryAt(value);
    if (entry && (entry.isFile() || /SSL|ICU/.test(name))) touch("read", value);
  }
}

const opensDatabase = guarded((given) => {
  for (const path of given.map(plainPath)) {
    const name = path instanceof Uint8Array ? Buffer.from(path).toString() : path;
    if (typeof name !== "string" || name === "" || name.includes(":memory:")) continue;
    const file = name.replace(/^file:(\/\/)?|\?.*/g, "");
    touch("database", file);
    touch("written", file);
  }
});

function runsSql([text]) {
  const opensAnother = typeof text === "string" && /(^|;|\n|\*\/)\s*attach\b/i.test(text);
  if (opensAnother) doubt("SQLite attaches a database");
}

function watchDatabases() {
  if (!isBuiltin("node:sqlite")) return;
  const sqlite = quietly(() => require("node:sqlite"));
  const { prototype } = sqlite.Database ?? sqlite.DatabaseSync;
  spy(prototype, "exec", runsSql);
  spy(prototype, "prepare", runsSql);
  spy(prototype, "loadExtension", () => doubt("SQLite loads an extension"));
  for (const name of functionsOf(sqlite)) spy(sqlite, name, opensDatabase);
  if (sqlite.Database && sqlite.DatabaseSync) sqlite.DatabaseSync = sqlite.Database;
}

function watchNatives() {
  watchBindings();
  noteStartingFiles();
  watchDatabases();
  spy(process, "loadEnvFile", ([path]) => touch("read", path ?? ".env"));
}

module.exports = { watchNatives };
