// Keeps vitest up, and runs some test files whenever an order for them appears.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isIsolated } from "./vitest-config.mjs";

/** Whether a run leaves nothing in memory for the next: no worker, and nothing that a global set-up started. */
function startsAfresh({ config }) {
  const isPlain = ["forks", "threads"].includes(config.pool) && !config.browser?.enabled && !config.typecheck?.enabled;
  return isIsolated(config) && isPlain && [config.globalSetup ?? []].flat().length === 0;
}

/** It never returns. `begin` is called with the positions of a round's files, and gives their specifications. */
export async function serveRounds(vitest, folder, { send, begin }) {
  if (![vitest, ...vitest.projects].every(startsAfresh)) process.exit(0);
  for (const { config } of [vitest, ...vitest.projects]) config.bail = 1;
  send({ event: "finish" });
  /* oxlint-disable no-await-in-loop -- The rounds take turns. */
  for (let round = 0; ; round++) {
    while (!existsSync(`${folder}/${round}`)) await sleep(5);
    const { tests, changed } = JSON.parse(readFileSync(`${folder}/${round}`, "utf8"));
    for (const file of changed) vitest.invalidateFile(file);
    // These versions end a shared worker with its run. An earlier one would keep it, with the modules that it had.
    const isolate = tests.length === 1 || !/^[45]\./.test(vitest.version);
    for (const { config } of [vitest, ...vitest.projects]) Object.assign(config, { isolate, maxWorkers: 1 });
    await vitest.runTestSpecifications(begin(tests), false);
  }
}
