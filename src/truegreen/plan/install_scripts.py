"""The code with which a manifest's install scripts may rewrite installed files.

No package manager records what such code does, and a trace does not see into lent folders.
"""

import re

from truegreen.context.tree import TreeContext
from truegreen.git.tree import Tree
from truegreen.plan.meaning.fields import INSTALL_SCRIPTS
from truegreen.plan.named_code import code_named_by
from truegreen.project.manifests import PACKAGE_JSON_PATTERN
from truegreen.project.package_json import manifests_in
from truegreen.state.codec import digest
from truegreen.state.formats import code_digest

# The ways in which code comes by the path of an installed file.
_FINDS_PACKAGES = re.compile(
    rb"node_modules|require\.resolve|import\.meta\.resolve|createRequire|findPackageJSON|npm root"
)


def install_code(context: TreeContext) -> frozenset[str]:
    """The manifests and all that their scripts name or import, if any of it looks for a package.

    Many projects build themselves on install, which changes nothing that is lent.
    """
    tree = context.tree
    version = code_digest("plan/install_scripts.py", "plan/meaning/fields.py")
    key = digest("install scripts", version, tree.named(PACKAGE_JSON_PATTERN))
    scripts = context.cache.remember(key, str, lambda: _scripts_in(tree))
    if not scripts:
        return frozenset()
    named = code_named_by(context, tree, " ".join(sorted(INSTALL_SCRIPTS)), "")

    def finds_packages() -> bool:
        files = tree.read_files(named.used.intersection(tree.blobs))
        texts = [scripts.encode(errors="replace"), *(content for _, content in files)]
        return any(map(_FINDS_PACKAGES.search, texts))

    if context.cache.remember(digest(key, sorted(named.depends.items())), bool, finds_packages):
        return named.used.union(tree.named(PACKAGE_JSON_PATTERN))
    return frozenset()


def _scripts_in(tree: Tree) -> str:
    """The scripts of each manifest that has an install script, which may call any of the others."""
    texts: list[str] = []
    for _, manifest in manifests_in(tree):
        scripts = manifest.specs("scripts")
        if not INSTALL_SCRIPTS.isdisjoint(scripts):
            texts.extend(scripts.values())
    return "\n".join(texts)
