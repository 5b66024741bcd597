// Notes the paths that resolvers try where no file function shows it, and the modules that they find for a package.
"use strict";
/* oxlint-disable no-underscore-dangle -- These are Node's names. */

const { readFileSync } = require("node:fs");
const Module = require("node:module");
const { basename, dirname, isAbsolute, join, resolve } = require("node:path");
const { unescape } = require("node:querystring");
const { filesOnStack, isTool } = require("./callers.cjs");
const { doubt, guarded, isLent, isWatched, journals, unwatched } = require("./journal.cjs");
const { notePackage, noteViteImport } = require("./packages.cjs");
const { fileOf } = require("./scripts.cjs");
const { touchUnlessLent } = require("./touch.cjs");
const { binding, spy, spyAfter, wrap } = require("./wrap.cjs");

const SCRIPT = /\.[cm]?[jt]sx?$/;

const namesAPath = (request) => request.startsWith(".") || isAbsolute(request);

/** The files that `base` may stand for, in the order in which they are tried, up to the one that was `found`. */
function candidates(base, extensions, found) {
  const all = [
    base,
    ...extensions.map((extension) => base + extension),
    `${base}/package.json`,
    ...extensions.map((extension) => `${base}/index${extension}`),
  ];
  return all.includes(found) ? all.slice(0, all.indexOf(found) + 1) : all;
}

/** Shows `look` the arguments and the result of each call. A call that fails has found nothing. */
function afterLookup(owner, name, look) {
  const tell = guarded(look);
  wrap(owner, name, {
    apply(target, self, given) {
      let result;
      try {
        result = Reflect.apply(target, self, given);
        return result;
      } finally {
        const settled = (found) => tell(given, found);
        if (result?.then) result.then(settled, () => settled());
        else settled(result);
      }
    },
  });
}

/** A package that loads a module of the tree may look up any of its names. */
const noteImporter = guarded((path) => {
  if (typeof path !== "string" || !SCRIPT.test(path) || !isWatched(path) || isLent(path)) return;
  const importer = filesOnStack(30).files.find((file) => !isTool(file));
  if (importer?.includes("/node_modules/")) journals.current.note("exposed", path);
});

const noteRequired = guarded(([request, folders]) => {
  if (!namesAPath(request)) return;
  const base = resolve(folders?.[0] ?? "/", request);
  for (const path of candidates(base, Object.keys(Module._extensions))) touchUnlessLent("probed", path);
});

/** An `import` takes the path from the URL that it has come to. */
function watchOldImports() {
  const { get } = Object.getOwnPropertyDescriptor(URL.prototype, "pathname");
  const noteUrl = guarded((url, pathname) => {
    if (url.protocol !== "file:") return;
    const path = unescape(pathname);
    if (!isWatched(path)) return;
    touchUnlessLent("probed", path);
    noteImporter(path);
  });
  const watched = new Proxy(get, {
    apply(target, url) {
      const pathname = Reflect.apply(target, url, []);
      noteUrl(url, pathname);
      return pathname;
    },
  });
  Object.defineProperty(URL.prototype, "pathname", { get: watched });
}

function watchNodeResolver() {
  const native = binding("fs");
  spyAfter(Module, "_resolveFilename", (_, found) => noteImporter(found));
  spy(native, "internalModuleStat", (given) => noteImporter(given.at(-1)));
  spy(Module, "_findPath", ([request]) => notePackage(request));
  if (!native.internalModuleReadJSON) return;
  // Node 20 looks for modules through a reference that it took before any preload.
  spy(Module, "_findPath", noteRequired);
  watchOldImports();
}

function noteJestLookup([request, { basedir, extensions = [], moduleDirectory = [], paths = [], resolver }], found) {
  notePackage(request);
  touchUnlessLent("probed", found);
  if (found && isLent(found)) return;
  // Jest shows a project's own resolver the manifests that it has read.
  if (found && resolver) for (const path of above(dirname(found), "package.json")) journals.current.note("read", path);
  noteImporter(found);
  const searched = moduleDirectory.filter((name) => name !== "node_modules").flatMap((name) => above(basedir, name));
  for (const folder of namesAPath(request) ? [basedir] : [...searched, ...paths]) {
    for (const path of candidates(resolve(folder, request), extensions, found)) touchUnlessLent("probed", path);
  }
}

/** Each place where a folder of that name is looked for. */
function above(folder, name) {
  return isWatched(folder) ? [resolve(folder, name), ...above(dirname(folder), name)] : [];
}

/** From version 30, jest's resolver is native. */
function watchJestResolver() {
  const copies = Object.values(require.cache).filter(({ id }) => id?.endsWith("/jest-resolve/build/index.js"));
  const resolvers = copies.map(({ exports }) => exports.default).filter((resolver) => resolver?.findNodeModule);
  if (resolvers.length === 0) doubt("jest's resolver cannot be watched");
  for (const resolver of resolvers) {
    afterLookup(resolver, "findNodeModule", noteJestLookup);
    afterLookup(resolver, "findNodeModuleAsync", noteJestLookup);
  }
}

/** The importer that was read last, since its imports are resolved together. */
let lastRead = {};

/** Whether a file spells out the end of a request. The import graph then knows what else it could find. */
function spellsOut(importer, request) {
  if (lastRead.importer !== importer) lastRead = { importer, text: textOf(importer) };
  return ['"', "'"].some((quote) => lastRead.text.includes(`/${basename(request)}${quote}`));
}

function textOf(path) {
  try {
    return unwatched(() => readFileSync(path, "utf8"));
  } catch {
    return "";
  }
}

function noteViteLookup(config, [id, importer], result) {
  const request = fileOf(id).replace(/^(file:\/\/|\/@fs(?=\/))/, "");
  const found = result?.id && fileOf(result.id);
  const from = fileOf(importer ?? join(config.root, "index.html"));
  noteViteImport(importer && from, request, result?.id);
  if (!namesAPath(request) || found?.endsWith(`/${basename(request)}`)) return;
  if (found && spellsOut(from, request)) return;
  const bases = isAbsolute(request) ? [request, join(config.root, request)] : [resolve(from, "..", request)];
  for (const base of bases.filter((path) => isWatched(path) && !isLent(path))) {
    // A request for JavaScript may find TypeScript.
    const typed = base.replace(/\.([cm]?)js(x?)$/, ".$1ts$2");
    const tried = [...candidates(base, config.resolve.extensions, found), typed, typed.replace(/\.ts$/, ".tsx")];
    for (const path of tried) journals.current.note("probed", path);
  }
}

/** Only requests that are computed or that miss are noted, since they count for every test. */
function watchViteResolver(server) {
  const environments = Object.values(server.environments ?? { server });
  for (const { pluginContainer } of environments) {
    if (!pluginContainer?.resolveId) doubt("vite's resolver cannot be watched");
    else afterLookup(pluginContainer, "resolveId", (given, result) => noteViteLookup(server.config, given, result));
  }
}

module.exports = { watchJestResolver, watchNodeResolver, watchViteResolver };
