"""Takes stock of what a gate is lent, once for each installation."""

import csv
from collections.abc import Iterator
from pathlib import Path

from truegreen.model.paths import basename
from truegreen.project.installed.node_stock import NodeStock
from truegreen.project.installed.python_stock import site_packages
from truegreen.project.installed.stock import Package, Stock, stock_of
from truegreen.project.installed.toolset import Toolset
from truegreen.state.cache import Cache
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest


def take_stock(toolset: Toolset, cache: Cache) -> Stock | None:
    """None if the installation cannot be read, or lies where no probe would see it being used."""
    root = toolset.source
    lent = toolset.dependencies
    modules = [root / folder for folder in lent.folders if basename(folder) == "node_modules"]
    if any(folder.resolve() != folder for folder in modules):
        return None
    version = code_digest("project/installed", "model/packages.py")
    key = digest("stock", version, str(root), lent.fingerprint)
    try:
        return cache.remember(key, Stock, lambda: stock_of(_packages(toolset, modules)))
    except (OSError, RuntimeError, csv.Error):
        return None


def _packages(toolset: Toolset, modules: list[Path]) -> Iterator[Package]:
    yield from NodeStock(toolset.source, modules).packages()
    pythons = {toolset.python, *toolset.dependencies.environments.values()}
    for python in filter(None, pythons):
        for site in python.sites:
            yield from site_packages(site)
