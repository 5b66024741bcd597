// Keeps a shallow copy of each object that mocha's files share, to tell whether a file has left one changed.
"use strict";

const Module = require("node:module");
const { types } = require("node:util");
const { PROBES } = require("../../probes/watch/callers.cjs");
const { mayHaveAssigned } = require("./mocha-assignments.cjs");
const { scripts } = require("./mocha-calls.cjs");
const { hiddenIn, release } = require("./mocha-hidden.cjs");

// Taken now, since a test may replace any of them.
const { apply, getOwnPropertyDescriptor, getPrototypeOf, isExtensible, ownKeys } = Reflect;
const { is, keys: enumerableKeys } = Object;
const { isArray } = Array;
const { isView } = ArrayBuffer;
const { forEach: eachInMap } = Map.prototype;
const { forEach: eachInSet } = Set.prototype;
const { getTime } = Date.prototype;
const bytesOf = (...given) => Buffer.from(...given).latin1Slice();

/** The depth to which the project's own objects are followed. It takes in their closures and private fields. */
const WHOLLY = Infinity;
// To ask for these would run the probe for stacks, or show the stack of the moment.
const UNASKED = new Set(["stack", "arguments", "caller"]);
const PLAIN = new Set([null, Object.prototype, Array.prototype, Map.prototype, Set.prototype, RegExp.prototype]);

/** By object: `{name, copy, copier}`. */
const watched = new Map();
/** By object, for those that hide something: `{name, copy, scriptId, names, isLoose, withModule}`. */
const hiding = new Map();
/** By script, a copy of the variables at the top of its module. All of its functions have the same. */
const moduleScopes = new Map();
const ignored = new WeakSet();

const isObject = (value) => typeof value === "function" || (typeof value === "object" && value !== null);

function same(one, other) {
  if (one.length !== other.length) return false;
  for (let index = 0; index < one.length; index++) if (!is(one[index], other[index])) return false;
  return true;
}

/** Its keys and values. No getter is run. */
function propertiesOf(object, unasked) {
  const copy = [getPrototypeOf(object), isExtensible(object)];
  const keys = ownKeys(object);
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index];
    if (unasked?.has(key)) continue;
    const descriptor = getOwnPropertyDescriptor(object, key);
    copy.push(key, descriptor.get ?? descriptor.value);
  }
  return copy;
}

function withEntries(object, forEach) {
  const copy = propertiesOf(object);
  apply(forEach, object, [(value, key) => copy.push(key, value)]);
  return copy;
}

/** The function that copies an object of this kind. To ask for the kind costs more than most copies do. */
function copierOf(object) {
  if (types.isProxy(object)) return () => [];
  if (isView(object)) return (view) => [bytesOf(view.buffer, view.byteOffset, view.byteLength)];
  if (typeof object === "function" || types.isNativeError(object)) return (one) => propertiesOf(one, UNASKED);
  if (types.isMap(object)) return (map) => withEntries(map, eachInMap);
  if (types.isSet(object)) return (set) => withEntries(set, eachInSet);
  if (types.isDate(object)) return (date) => [...propertiesOf(date), apply(getTime, date, [])];
  if (types.isAnyArrayBuffer(object)) return (buffer) => [...propertiesOf(buffer), bytesOf(buffer)];
  return propertiesOf;
}

const copyOf = (object) => copierOf(object)(object);

/** Whether the outermost scope of a function is its module's. In CommonJS that has no name, and may be lacking. */
function isOfModule({ kind, variables }) {
  return kind === "Module" || (kind === "Closure" && variables.some(([, value]) => isObject(value)));
}

/**
 * `shared` are the variables of its module. A package's count only `withModule`. What `isLoose` may be changed by
 * code of any script, as a private field may by that of a base class.
 */
function hiddenCopyOf(object, withModule, isShared) {
  const { scriptId, scopes, values, canChange: isLoose } = hiddenIn(object, isShared);
  const script = scripts.get(scriptId);
  const isOfFile = script?.path.startsWith("/") && !script.path.startsWith(PROBES);
  if (!isOfFile) return { own: values, shared: [], names: [], isLoose };
  const module = scopes.length > 0 && isOfModule(scopes.at(-1)) ? scopes.pop() : undefined;
  const own = [...values, ...scopes.flatMap(({ variables }) => variables.flat())];
  const shared = module && (withModule || script.isOwn) ? module.variables.flat() : [];
  const counted = shared.length > 0 ? [...scopes, module] : scopes;
  const names = counted.flatMap(({ variables }) => variables.map(([key]) => key));
  return { scriptId, own, shared, names, isLoose };
}

/** Returns the values to follow. */
function watchHidden(object, name, withModule) {
  const { scriptId, own, shared, names, isLoose } = hiddenCopyOf(object, withModule);
  const isKnown = shared.length === 0 || same(moduleScopes.get(scriptId) ?? [], shared);
  if (own.length === 0 && isKnown && !isLoose) return [];
  if (shared.length > 0) moduleScopes.set(scriptId, shared);
  const copy = [...own, ...shared];
  hiding.set(object, { name, scriptId, names, isLoose, withModule, copy });
  return copy;
}

function mayHide(object) {
  return types.isProxy(object) || !PLAIN.has(getPrototypeOf(object));
}

/** A function of a package or of Node that is nothing but code. To replace it changes what holds it. */
function isBare(object) {
  if (typeof object !== "function" || types.isProxy(object)) return false;
  const prototype = getOwnPropertyDescriptor(object, "prototype")?.value;
  return enumerableKeys(object).length === 0 && !(isObject(prototype) && ownKeys(prototype).length > 1);
}

/** Watches `roots` and what they lead to, in as many steps as `depth` says. A class is one step with its prototype. */
function watch(roots, name, depth) {
  const waiting = roots.map((root) => [root, depth]);
  for (const [object, left] of waiting) {
    if (left < 1 || !isObject(object) || watched.has(object) || ignored.has(object)) continue;
    if (left < depth && isBare(object)) continue;
    if (!types.isProxy(object) && object instanceof Module) continue;
    const copier = copierOf(object);
    const copy = copier(object);
    watched.set(object, { name, copy, copier });
    const hidden = left === WHOLLY && mayHide(object) ? watchHidden(object, name, false) : [];
    if (typeof object === "function") waiting.push([copy[copy.indexOf("prototype") + 1], left]);
    for (const value of [...copy, ...hidden]) if (isObject(value)) waiting.push([value, left - 1]);
  }
}

/** Watches a package's exports, and the variables of the modules that define the functions among them. */
function watchPackage(exported, name) {
  if (!isObject(exported) || watched.has(exported)) return;
  watch([exported], name, 3);
  const functions = [exported, ...copyOf(exported).slice(2)].filter((value) => typeof value === "function");
  for (const one of functions.filter((value) => !hiding.has(value))) {
    const held = watchHidden(one, name, true);
    const data = held.filter((value) => isObject(value) && (isArray(value) || !mayHide(value)));
    watch(data, name, 1);
  }
}

/** Takes what `object` holds now for what it always held. */
function forgive(object) {
  watched.get(object).copy = copyOf(object);
}

/** The name of something that has changed since the last call, if any has. `ran` is what has run since. */
function takeChange(ran) {
  const changes = [];
  function compare(entry, copy) {
    if (same(entry.copy, copy)) return;
    const before = new Set(entry.copy);
    changes.push({ name: entry.name, arrivals: copy.filter((value) => !before.has(value)) });
    entry.copy = copy;
  }
  watched.forEach((entry, object) => compare(entry, entry.copier(object)));
  for (const [object, entry] of hiding) {
    if (!entry.isLoose && !mayHaveAssigned(ran, entry.scriptId, entry.names)) continue;
    const { own, shared } = hiddenCopyOf(object, entry.withModule, (key) => watched.has(key));
    compare(entry, [...own, ...shared]);
  }
  for (const { name, arrivals } of changes) watch(arrivals, name, WHOLLY);
  release();
  return changes[0]?.name;
}

module.exports = { WHOLLY, forgive, ignored, isObject, takeChange, watch, watchPackage };
