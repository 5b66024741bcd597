// Reads what truegreen asks of this process, and sends facts back.
"use strict";

// Taken now, since a test may replace any of them.
const { existsSync, openSync, readFileSync, writeSync } = require("node:fs");
const { stringify } = JSON;

const requestFile = process.env.TRUEGREEN_REQUEST;
// Whatever this process starts must not answer in its name.
delete process.env.TRUEGREEN_REQUEST;

/** Undefined in a process that was not asked. `request.tests` is null if a listing is wanted. */
const request = requestFile && existsSync(requestFile) ? JSON.parse(readFileSync(requestFile, "utf8")) : undefined;
const answers = request && openSync(request.answers, "a");

const keyOf = (project, file) => `${project}\0${file}`;
const positions = new Map(request?.tests?.map(({ project, file }, index) => [keyOf(project, file), index]));

/** Writes at once, so that nothing is lost if the process dies. */
function send(fact) {
  if (request) writeSync(answers, `${stringify(fact)}\n`);
}

/** The number by which events name a file, or undefined if it was not asked for. */
function positionOf(project, file) {
  return positions.get(keyOf(project, file));
}

module.exports = { request, send, positionOf };
