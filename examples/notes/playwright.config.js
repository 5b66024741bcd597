import { defineConfig } from "@playwright/test";

const origin = `http://${process.env.TRUEGREEN_HOST ?? "localhost"}:4173`;

export default defineConfig({
  testDir: "e2e",
  use: { baseURL: origin },
  webServer: { command: "node server.js 4173", url: origin },
});
