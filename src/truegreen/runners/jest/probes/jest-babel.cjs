// Stands in for babel-jest where the transform cache outlasts the run.
// A file that Babel gives to any plugin but its own gets a key that no later run will ask for.
"use strict";

const { randomUUID } = require("node:crypto");
const { babelFacts, hasOnlyOwnPlugins } = require("./jest-facts.cjs");

const salt = randomUUID();

/** `transform` is the entry of jest's config that this one replaced. */
function createTransformer({ transform }) {
  const [, path, options] = transform;
  const loaded = require(path);
  const transformer = (loaded.default ?? loaded).createTransformer(options);
  function saltFor(file, { config }) {
    return hasOnlyOwnPlugins(babelFacts({ ...config, transform: [transform] }, [file])) ? "" : salt;
  }
  return {
    ...transformer,
    getCacheKey: (text, file, given) => saltFor(file, given) + transformer.getCacheKey(text, file, given),
    getCacheKeyAsync: undefined,
  };
}

module.exports = { createTransformer };
