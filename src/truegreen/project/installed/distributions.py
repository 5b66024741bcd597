"""The packages in a Python environment. `importlib.metadata` is slow to import."""

from importlib.metadata import Distribution, PathDistribution, distributions

from packaging.utils import canonicalize_name

from truegreen.project.installed.interpreters import Python
from truegreen.project.installed.origins import ORIGIN_FILE, Origin, parse_origin


def all_distributions(python: Python) -> list[Distribution]:
    """Every package whose metadata has a name, in the order of the environment's path."""
    found: list[Distribution] = []
    for distribution in distributions(path=[str(site) for site in python.sites]):
        if isinstance(distribution, PathDistribution) and "Name" in distribution.metadata:
            found.append(distribution)
    return found


def distributions_by_name(python: Python) -> dict[str, Distribution]:
    """Each package under its canonical name. Of two with one name, an import finds the first."""
    found: dict[str, Distribution] = {}
    for distribution in all_distributions(python):
        found.setdefault(canonicalize_name(distribution.name), distribution)
    return found


def local_origin(distribution: Distribution) -> Origin | None:
    """None unless the package was installed from a folder on this machine."""
    origin = parse_origin(distribution.read_text(ORIGIN_FILE))
    if origin and origin.is_folder:
        return origin
    return None
