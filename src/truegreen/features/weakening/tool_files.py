"""Which files configure a runner, a linter or a compiler. It is asked of every changed path."""

import re

from truegreen.model.paths import basename

_TOOLS = "eslint|oxlint|vite|vitest|jest|playwright|ava"
_NAME = re.compile(
    rf"""(?x) [tj]sconfig[\w.-]*\.json | (?:{_TOOLS})\.config(?:\.[\w-]+)?\.(?:[cm]?[jt]s|json)
    | \.(?:eslint|oxlint|mocha|nyc|c8)rc(?:\.\w+)? | \.eslintignore | (?:biome|deno)\.jsonc?
    | package\.json | pyproject\.toml | \.?(?:ruff|pytest)\.toml | pyrightconfig\.json
    | \.?(?:mypy|pytest|tox)\.ini | setup\.cfg | \.flake8 | \.coveragerc | \.?pylintrc"""
)
# A config below one of these is a test's data.
_DATA = re.compile(r"(?:^|/)(?:_*fixtures?_*|templates?|testdata)/")


def is_tool_config(path: str) -> bool:
    """Whether its name is one under which a tool looks for its settings."""
    return bool(_NAME.fullmatch(basename(path))) and not _DATA.search(path)
