// Reads, through V8's inspector, what an object hides from other code: closures, private fields and the like.
"use strict";

const { types } = require("node:util");
const { ask } = require("./mocha-calls.cjs");

const KEY = "truegreen.inspected";
const objectGroup = KEY;
const HOLDS_VALUES = /^\[\[(Target|TargetFunction|BoundThis|PromiseResult|PromiseState|GeneratorState)\]\]$/;
// What a bound function holds is set once and for all.
const IS_FIXED = /^\[\[(TargetFunction|BoundThis)\]\]$/;
const STORE = "function (...values) { this.values = values; }";
const { entries: entriesOf } = Object;

/** Values pass through it, to the inspector and back. */
const slot = { subject: undefined, values: [] };
let slotId;

function findSlot() {
  globalThis[KEY] = slot;
  try {
    return ask("Runtime.evaluate", { expression: `this["${KEY}"]` }).result.objectId;
  } finally {
    delete globalThis[KEY];
  }
}

function call(functionDeclaration, remotes = []) {
  slotId ??= findSlot();
  const given = remotes.map(({ objectId, value, unserializableValue }) => {
    if (objectId) return { objectId };
    return unserializableValue ? { unserializableValue } : { value };
  });
  return ask("Runtime.callFunctionOn", { objectId: slotId, functionDeclaration, arguments: given, objectGroup }).result;
}

/** The values that the inspector's descriptions stand for. */
function valuesOf(remotes) {
  if (remotes.length === 0) return [];
  call(STORE, remotes);
  return slot.values;
}

/**
 * `scopes` are those of a function or a generator, from the innermost to its module's, each as `{kind, variables}`.
 * `scriptId` says where its code is. `values` are all else that is hidden, and `canChange` says whether those can.
 * Of a weak map or set, only the entries count whose keys `isShared`, since no other file can ask for the rest.
 */
function hiddenIn(subject, isShared = () => true) {
  slot.subject = subject;
  const { objectId } = call("function () { return this.subject; }");
  const described = ask("Runtime.getProperties", { objectId, ownProperties: true, nonIndexedPropertiesOnly: true });
  const { internalProperties: internal = [], privateProperties: fields = [] } = described;
  const named = (...names) => internal.filter(({ name }) => names.includes(name)).map(({ value }) => value);
  const [place] = named("[[FunctionLocation]]", "[[GeneratorLocation]]");
  const plain = [...fields, ...internal.filter(({ name }) => HOLDS_VALUES.test(name))].filter(({ value }) => value);

  const values = [...valuesOf(plain.map(({ value }) => value))];
  for (const list of valuesOf(named("[[BoundArgs]]"))) values.push(...Array.from(list));
  const [entries = []] = valuesOf(named("[[Entries]]"));
  const isWeak = types.isWeakMap(subject) || types.isWeakSet(subject);
  for (const { key, value } of Array.from(entries)) {
    if (!isWeak || isShared(key ?? value)) values.push(key, value);
  }
  if (named("[[GeneratorLocation]]").length > 0) values.push(place.value.lineNumber, place.value.columnNumber);
  const [chain = []] = valuesOf(named("[[Scopes]]"));
  const scopes = Array.from(chain)
    .filter(({ description }) => !/^(Global|Script)/.test(description))
    .map(({ description, object }) => ({ kind: description, variables: entriesOf(object) }));
  const isBound = named("[[TargetFunction]]").length > 0 && plain.every(({ name }) => IS_FIXED.test(name));
  const canChange = isWeak || (values.length > 0 && !isBound);
  return { scriptId: place?.value.scriptId, scopes, values, canChange };
}

/** Lets V8 drop what the inspector has shown. */
function release() {
  slot.subject = undefined;
  slot.values = [];
  ask("Runtime.releaseObjectGroup", { objectGroup });
}

module.exports = { hiddenIn, release };
