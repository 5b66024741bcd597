"""Converts the import rewrites of vite and jest, which use JavaScript's regular expressions."""

import posixpath
import re
import warnings
from collections.abc import Sequence

from msgspec import Struct

from truegreen.model.suite import Alias
from truegreen.runners.places import tree_path
from truegreen.runners.protocol import Job


class Unconvertible(Exception):
    """No `Alias` has the same meaning."""


class ViteAlias(Struct, frozen=True):
    # A name, or the source of a regular expression if there are `flags`.
    find: str
    # None where a function decides.
    replacement: str | None = None
    flags: str | None = None


def from_vite(job: Job, root: str, alias: ViteAlias) -> Alias | None:
    """Vite replaces only the part that matched. None if the alias leads out of the tree."""
    if alias.replacement is None or (alias.flags is not None and re.search(r"\\[1-9]", alias.find)):
        raise Unconvertible(alias.find)
    if alias.flags is None:
        source, flags = f"^{re.escape(alias.find)}(?=/|$)", ""
    else:
        source, flags = alias.find, "(?i)" if "i" in alias.flags else ""
    pattern = _compile(f"{flags}^(?P<before>.*?)(?:{source})(?P<after>.*)")
    targets = []
    for target in _vite_targets(job, root, alias.replacement):
        if target == "/" and not alias.replacement.endswith("/"):
            target = "/."  # The rest of the specifier brings its own slash.
        before = "" if target.startswith("/") else r"\g<before>"
        targets.append(before + _template(target, range(2, pattern.groups)) + r"\g<after>")
    return Alias(pattern.pattern, tuple(targets)) if targets else None


def from_jest(job: Job, source: str, replacements: Sequence[str]) -> Alias | None:
    """Jest replaces the whole specifier. None if the alias leads out of the tree."""
    pattern = _compile(source)
    targets = [target for replacement in replacements if (target := _target(job, replacement))]
    templates = tuple(_template(target, range(1, pattern.groups + 1)) for target in targets)
    return Alias(pattern.pattern, templates) if templates else None


def _vite_targets(job: Job, root: str, replacement: str) -> list[str]:
    """A path may also be meant from the project's root."""
    target = _target(job, replacement)
    targets = [] if target is None else [target]
    top = replacement.lstrip("./").partition("/")[0]
    if replacement.startswith("./") or (target is None and (job.files / root / top).exists()):
        targets.append("/" + posixpath.join(root, replacement.removeprefix(".").lstrip("/")))
    return targets


def _target(job: Job, replacement: str) -> str | None:
    if not replacement.startswith("/"):
        return replacement
    if "/node_modules/" in replacement:
        return replacement.rpartition("/node_modules/")[2]
    path = tree_path(job, replacement)
    if path is None:
        return None
    return f"/{path}/" if path and replacement.endswith("/") else f"/{path}"


def _compile(source: str) -> re.Pattern[str]:
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Python warns of sets that it may come to read differently.
        try:
            return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", source))
        except (re.error, Warning) as error:
            raise Unconvertible(source) from error


def _template(replacement: str, groups: range) -> str:
    """`groups` holds Python's number for each of JavaScript's groups."""

    def convert(reference: re.Match[str]) -> str:
        if not reference[1].isdigit() or not 0 < int(reference[1]) <= len(groups):
            raise Unconvertible(replacement)
        return rf"\g<{groups[int(reference[1]) - 1]}>"

    return re.sub(r"\$(\d+|[&`'$<])", convert, replacement.replace("\\", r"\\"))
