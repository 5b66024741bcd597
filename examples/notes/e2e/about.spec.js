import { expect, test } from "@playwright/test";

test("the app says where notes are kept", async ({ page }) => {
  await page.goto("/");
  await page.getByRole("link", { name: "About" }).click();
  await expect(page.getByText("stay in this browser")).toBeVisible();
});
