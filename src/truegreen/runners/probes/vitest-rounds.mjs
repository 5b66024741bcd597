// Keeps vitest up, and runs one test file whenever an order for it appears.
import { existsSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Whether a run leaves nothing in memory for the next: no worker, and nothing that a global set-up started. */
function startsAfresh({ config }) {
  const isolated = (config.poolOptions?.[config.pool]?.isolate ?? config.isolate) !== false;
  const isPlain = ["forks", "threads"].includes(config.pool) && !config.browser?.enabled && !config.typecheck?.enabled;
  return isolated && isPlain && [config.globalSetup ?? []].flat().length === 0;
}

/** It never returns. `begin` is called with the position of each file, and gives its specifications. */
export async function serveRounds(vitest, folder, { send, begin }) {
  if (![vitest, ...vitest.projects].every(startsAfresh)) process.exit(0);
  for (const { config } of [vitest, ...vitest.projects]) config.bail = 1;
  send({ event: "finish" });
  /* oxlint-disable no-await-in-loop -- The rounds take turns. */
  for (let round = 0; ; round++) {
    while (!existsSync(`${folder}/${round}`)) await sleep(5);
    const { test, changed } = JSON.parse(readFileSync(`${folder}/${round}`, "utf8"));
    for (const file of changed) vitest.invalidateFile(file);
    await vitest.runTestSpecifications(begin(test), false);
  }
}
