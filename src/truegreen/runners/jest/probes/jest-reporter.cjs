// A jest reporter that sends each file's results as soon as it ends.
"use strict";

const { request, send, positionOf } = require("../../probes/channel.cjs");
const { journals } = require("../../probes/watch/journal.cjs");

const positionOfTest = ({ context, path }) => positionOf(context.config.truegreen.name, path);

function outcomeOf({ status }, watched) {
  if (status === "passed" || status === "failed") return status;
  // Without jest-circus, a test that an `only` left out looks like one that was skipped.
  return watched && ["pending", "skipped", "todo"].includes(status) ? "skipped" : "unknown";
}

module.exports = class Reporter {
  /** What a global set-up ran is no file's doing. */
  onRunStart() {
    if (request.coverage && journals.current) require("../../probes/capture/counts.cjs").checkpoint();
  }

  onTestFileStart(file) {
    send({ event: "start", test: positionOfTest(file) });
  }

  onTestFileResult(file, result) {
    const test = positionOfTest(file);
    const { watched, focused = [], failedByHooks = [], marks = [{}] } = result.truegreen ?? {};
    for (const message of focused) send({ event: "only", test, message });
    for (const testCase of result.testResults) {
      const title = [...(testCase.ancestorTitles ?? []), testCase.title].join(" > ");
      send({
        event: testCase.status === "failed" && failedByHooks.includes(title) ? "error" : "case",
        test,
        outcome: outcomeOf(testCase, watched),
        title,
        message: testCase.failureMessages?.join("\n\n"),
        retried: testCase.invocations > 1,
      });
    }
    const error = result.testExecError;
    if (error && !error.message?.includes("must contain at least one test")) {
      send({ event: "error", test, message: result.failureMessage || error.stack || String(error.message) });
    }
    if (result.snapshot.added + result.snapshot.updated > 0) send({ event: "snapshot", test });
    for (const mark of [...marks, journals.current?.mark()]) send({ event: "used", test, ...mark });
    const { start, end } = result.perfStats;
    send({ event: "end", test, seconds: (end - start) / 1000 || 0 });
  }

  onRunComplete() {
    send({ event: "finish" });
  }
};
