"""The names under which a record, an installation and a lockfile all know a package.

One name may stand for several things, such as the copies of an npm package, or the distributions
that share a namespace. A change to any of them is then a change to that name.
"""

import re

# In a record, this stands for every package, installed or not.
ANY_PACKAGE = "*"
# The endings of the entries of site-packages that describe a distribution.
METADATA_FOLDERS = (".dist-info", ".egg-info")


def python_name(name: str) -> str:
    """The name of a module or a distribution, in one spelling."""
    return re.sub(r"[-_.]+", "_", name).lower()


def distribution_name(name: str) -> str:
    """The name for a distribution's metadata. An editable one has no module installed with it."""
    return f"{python_name(name)}.dist-info"


def site_entry_name(entry: str) -> str:
    """The name for an entry of site-packages, such as `six.py` or `six-1.0.dist-info`."""
    if entry.endswith(METADATA_FOLDERS):
        return distribution_name(entry.rpartition(".")[0].partition("-")[0])
    return python_name(entry.partition(".")[0])


def name_beside_site(path: str) -> str:
    """The name for a file elsewhere in a Python environment, such as `bin/ruff`."""
    return "/".join(path.split("/")[-2:])
