// "Copy all" puts the notes on the real clipboard, as text and in the app's own format.
import assert from "node:assert/strict";
import { chromium } from "@playwright/test";
import { server } from "../server.js";

const { appUrl, clipboardWitness, openApp } = await import(process.env.TRUEGREEN_BROWSER);

await new Promise((resolve) => server.listen(0, resolve));
const browser = await chromium.connectOverCDP(process.env.TRUEGREEN_CDP);
const clipboard = await clipboardWitness();
try {
  const page = await browser.newPage();
  await openApp(page, appUrl(server.address().port));
  await page.getByLabel("Note").fill("Buy milk");
  await page.getByRole("button", { name: "Add" }).click();
  await page.getByRole("button", { name: "Copy all" }).click();

  const copied = await clipboard.read();
  assert.equal(copied["text/plain"], "Buy milk");
  assert.equal(JSON.parse(copied["application/x-notes"])[0].text, "Buy milk");
} finally {
  await clipboard.restore();
  clipboard.close();
  await browser.close();
  server.close();
}
