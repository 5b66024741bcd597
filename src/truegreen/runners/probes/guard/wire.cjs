// Values as they travel to truegreen and back: all but strings, booleans, null and finite numbers are tagged.
"use strict";

const DEEPEST = 50;

const mapValues = (entries, change) => Object.fromEntries(entries.map(([key, item]) => [String(key), change(item)]));

/** `made` builds the arguments that are more than data, by their tags. */
function decode(sent, made) {
  if (!Array.isArray(sent)) return sent;
  const [tag, body] = sent;
  if (tag === "list") return body.map((item) => decode(item));
  if (tag === "table") return mapValues(Object.entries(body), (item) => decode(item));
  if (tag === "number") return Number(body);
  return tag === "undefined" ? undefined : made[tag](body);
}

function encode(value, above = []) {
  if (value === undefined) return ["undefined"];
  if (typeof value === "number") return Number.isFinite(value) ? value : ["number", String(value)];
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "function") return ["other", "a function"];
  if (typeof value !== "object") return ["other", `${typeof value} ${String(value)}`];
  if (above.includes(value) || above.length > DEEPEST) return ["other", "..."];
  const inner = (item) => encode(item, [...above, value]);
  if (value instanceof Date) return value.toJSON();
  if (value instanceof Error) return ["other", String(value)];
  if (Array.isArray(value) || value instanceof Set) return ["list", Array.from(value, inner)];
  return ["table", mapValues(value instanceof Map ? [...value] : Object.entries(value), inner)];
}

module.exports = { decode, encode };
