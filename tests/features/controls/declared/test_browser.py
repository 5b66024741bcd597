"""Controls that only a real Chromium can catch."""

import pytest

from tests.features.controls.declaring import by_name, control, controls, named_for_outcome
from tests.support.web import web_app

pytestmark = pytest.mark.browser

SPEC = """
    import { expect, test } from "@playwright/test";

    test("the heading is red", async ({ page }) => {
      await page.goto("/styled.html");
      expect(await page.locator("h1").evaluate((node) => getComputedStyle(node).color)).toBe("rgb(255, 0, 0)");
    });
    """


def test_a_scenario_judges_a_style_by_its_effect_and_a_driver_a_script(project):
    app = web_app(project)
    style, spec = ("public/look.css", "color: red"), "e2e/look.spec.js"
    config = [
        (app.root / "truegreen.toml").read_text(),
        control("caught", *style, "color: blue", f"{spec}::the heading is red"),
        control("accepted", *style, "color: #f00", spec, expect="accepted"),
        control("caught-by-driver", "public/app.js", '"text/plain", ', '"text/plain", "- " + ', "drivers/copy.js"),
    ]
    files = {
        "truegreen.toml": "\n".join(config),
        "public/look.css": "h1 { color: red; }\n",
        "public/styled.html": '<link rel="stylesheet" href="look.css"><h1>Notes</h1>',
        spec: SPEC,
    }
    result = controls(app.commit(files), expect=0)
    named_for_outcome(result)
    assert by_name(result)["caught"]["reactions"][0]["name"] == f"{spec}::the heading is red"
    app.commit({"public/styled.html": "<h1>Notes</h1>"})
    assert {entry["action"] for entry in app.plan().json["controls"]} == {"run"}


def test_the_proof_of_a_change_leaves_browser_suites_out(project):
    config = '[gates.e2e]\nrunner = "playwright"\n'
    project.configure(config).commit().write({"a.js": "export const a = 1;"})
    refused = project.truegreen("controls", "--change", "--format", "json")
    assert (refused.code, refused.ids) == (2, {"nothing-to-check"})
    assert "nothing-to-check" not in project.truegreen("controls", "--change", "--browser", "--format", "json").ids
