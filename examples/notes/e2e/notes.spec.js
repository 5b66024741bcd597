import { expect, test } from "@playwright/test";

test("a note is still there after a reload", async ({ page }) => {
  await page.goto("/");
  await page.getByLabel("Note").fill("Buy milk");
  await page.getByRole("button", { name: "Add" }).click();
  await page.reload();
  await expect(page.getByRole("listitem")).toHaveText(["Buy milk"]);
});
