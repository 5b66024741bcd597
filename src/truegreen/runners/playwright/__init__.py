"""Playwright's runner, `@playwright/test`."""

from truegreen.model.runner_spec import LateFaults, RunnerPackage, RunnerSpec

PLAYWRIGHT = RunnerSpec(
    name="playwright",
    title="playwright",
    language="javascript",
    runtime="Node",
    adapter="truegreen.runners.playwright.adapter",
    package=RunnerPackage(name="@playwright/test", oldest="1.50"),
    programs=("node", "playwright"),
    plain_command=("playwright", "test"),
    # Its listing names the config that it has loaded.
    finds_command=None,
    config_files=(),
    cache_folders=(),
    usage_from=None,
    shares_process=False,
    files_interact=True,
    launches_browsers=True,
    late_faults=LateFaults(),
    blames_case_for_imports=False,
    blames_case_for_set_up=False,
    stack_packages=("playwright",),
)
