// Notes the packages that are looked for, whether or not they are found. Each counts whole, so its name will do.
"use strict";

const { dispatch } = require("./callers.cjs");
const { guarded, journals } = require("./journal.cjs");

const LAST_PACKAGE = /.*\/node_modules\/((?:@[^/]+\/|\.bin\/)?[^/?]+)/;
const BARE_REQUEST = /^[\w@][^:]*$/;
// A test's record shows whether it loaded such a file.
const MODULE = /\.([cm]?[jt]sx?|vue|svelte)$/;
// What vite has bundled from packages, with a resolver that no probe sees.
const PREBUNDLED = /\/deps(_\w+)?\/[^/]+\.js\?v=/;

/** The packages that vite has looked for on behalf of an import. */
const imported = new Set();
const held = new Map();

/** The name of the package that a path lies in, or that a request asks for, if any. */
function packageOf(request) {
  if (typeof request !== "string") return undefined;
  return LAST_PACKAGE.exec(BARE_REQUEST.test(request) ? `/node_modules/${request}` : request)?.[1];
}

const notePackage = guarded((request) => {
  const name = packageOf(request);
  if (name) dispatch.route("package", name, "");
});

/** Keeps back a use that vite made of a package, since it may turn out to have been for an import. */
function holdBack(kind, subject) {
  held.set(`${kind} ${subject}`, [kind, subject]);
}

/** What no import accounts for was vite's own need, such as a compiler for style sheets, and counts for all. */
function noteHeldBack() {
  for (const [kind, subject] of held.values()) {
    if (!imported.has(packageOf(subject))) journals.current.note(kind, subject);
  }
  held.clear();
}

/** An import that is found counts for the tests that load `importer`. One that misses may keep it from loading. */
function noteViteImport(importer, request, found) {
  const journal = journals.current;
  if (PREBUNDLED.test(found)) journal.note("package", "*");
  // Vite resolves each file once more as it serves it, and the worker notes what it is served.
  if (found && !importer && request.startsWith("/")) return;
  for (const name of [request, found].map(packageOf).filter(Boolean)) {
    imported.add(name);
    if (found && MODULE.test(importer)) journal.note("imports", importer, name);
    else journal.note("package", name);
  }
}

module.exports = { holdBack, noteHeldBack, notePackage, noteViteImport, packageOf };
