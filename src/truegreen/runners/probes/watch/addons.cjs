// Notes each native addon. In vitest's main process, one that is loaded and never called has read nothing.
"use strict";

const { caller } = require("./callers.cjs");
const { Journal, guarded, isWatched, journals, settings } = require("./journal.cjs");
const { touch } = require("./touch.cjs");
const { functionsOf, spy, spyAfter, wrap } = require("./wrap.cjs");

// To take these of a class runs none of its code.
const INERT = new Set(["prototype", "name", "length"]);
// These call their addon for one style sheet at a time, and put what it finds into that sheet alone.
const STYLE_COMPILERS = /\/node_modules\/@tailwindcss\/(vite|postcss)\/dist\//;

/** The journal that counts for each test which loads a style sheet. */
let styles;

const isPlainValue = (value) => Object(value) !== value;
const propertiesOf = (owner) => Object.entries(Object.getOwnPropertyDescriptors(owner));

/** Whether no native code can be reached through it, as with an enum. */
function holdsOnlyValues(owner) {
  if (isPlainValue(owner)) return true;
  if (Object.getPrototypeOf(owner) !== Object.prototype) return false;
  return propertiesOf(owner).every(([, property]) => "value" in property && isPlainValue(property.value));
}

function canBeWatched({ value, writable }) {
  return typeof value === "function" ? writable : writable !== undefined && holdsOnlyValues(value);
}

const isStyleCompiler = () => STYLE_COMPILERS.test(caller());
const withWatchedMethods = new WeakSet();

/** Has `note` told of every call of a class's methods. Returns false if that cannot be done. */
function watchMethods(prototype, note) {
  if (withWatchedMethods.has(prototype)) return true;
  const methods = functionsOf(prototype).filter((name) => name !== "constructor");
  if (!methods.every((name) => Object.getOwnPropertyDescriptor(prototype, name).writable)) return false;
  for (const name of methods) spy(prototype, name, note);
  withWatchedMethods.add(prototype);
  return true;
}

/** Has `note` told of every call into an addon. Returns false if there is a way in that cannot be watched. */
function watchCalls(exported, note) {
  if (isPlainValue(exported) || Object.getPrototypeOf(exported) !== Object.prototype) return false;
  if (Object.getOwnPropertySymbols(exported).length > 0) return false;
  const properties = propertiesOf(exported);
  if (!properties.every(([, property]) => canBeWatched(property))) return false;
  for (const [name] of properties) {
    wrap(exported, name, {
      apply(target, self, given) {
        note();
        return Reflect.apply(target, self, given);
      },
      construct(target, given, kind) {
        // A style compiler makes a scanner for every sheet, and asks it only about those with utilities.
        if (!isStyleCompiler() || !watchMethods(target.prototype, note)) note();
        return Reflect.construct(target, given, kind);
      },
      get(target, key, receiver) {
        if (!INERT.has(key)) note();
        return Reflect.get(target, key, receiver);
      },
    });
  }
  return true;
}

/** A plugin's addon, such as Tailwind's, is loaded with the config, even if no test gives it work. */
function mayStayIdle(path) {
  return settings.role === "main" && settings.runner === "vitest" && !new RegExp(settings.known_addons).test(path);
}

const beforeLoading = guarded(([, path]) => {
  if (!mayStayIdle(path)) touch("loaded", path);
  else if (isWatched(path)) journals.current.note("read", path);
});

const noteCall = guarded((path) => {
  if (isStyleCompiler()) {
    styles ??= new Journal("styles");
    styles.note("loaded", path);
  } else {
    touch("loaded", path);
  }
});

const afterLoading = guarded(([module, path]) => {
  const note = () => noteCall(path);
  if (mayStayIdle(path) && !watchCalls(module.exports, note)) touch("loaded", path);
});

function watchAddons() {
  spy(process, "dlopen", beforeLoading);
  spyAfter(process, "dlopen", afterLoading);
}

module.exports = { watchAddons };
