"""The example web app as a project, gated by a real Playwright and a real Chromium."""

import shutil
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "notes"


def web_app(project):
    """It has the gates `e2e` (two specs) and `drivers` (one script), and is committed."""
    shutil.copytree(EXAMPLE, project.root, dirs_exist_ok=True, ignore=shutil.ignore_patterns("node_modules"))
    config = (EXAMPLE / "playwright.config.js").read_text()
    patient = config.replace("  use: {", "  timeout: 200_000,\n  expect: { timeout: 15_000 },\n  use: {")
    return project.use("playwright").commit({"playwright.config.js": patient})
