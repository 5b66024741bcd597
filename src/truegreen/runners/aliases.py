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
    """One entry of vite's `resolve.alias`."""

    # A name, or the source of a regular expression if there are `flags`.
    find: str
    # None where a function decides.
    replacement: str | None = None
    flags: str | None = None


def from_vite(job: Job, root: str, alias: ViteAlias) -> Alias | None:
    """Convert an alias that replaces only the part that matched. None if it leaves the tree."""
    if alias.replacement is None:
        raise Unconvertible(alias.find)
    pattern = _vite_pattern(alias)
    # The first and the last group are ours.
    own_groups = range(2, pattern.groups)
    templates = []
    for target in _vite_targets(job, root, alias.replacement):
        if target == "/" and not alias.replacement.endswith("/"):
            target = "/."  # The rest of the specifier brings its own slash.
        template = _template(target, own_groups) + r"\g<after>"
        if not target.startswith("/"):
            template = r"\g<before>" + template
        templates.append(template)
    return _alias(pattern, templates)


def from_jest(job: Job, source: str, replacements: Sequence[str]) -> Alias | None:
    """Convert an alias that replaces the whole specifier. None if it leaves the tree."""
    pattern = _compile(source)
    templates = []
    for replacement in replacements:
        if target := _target(job, replacement):
            templates.append(_template(target, range(1, pattern.groups + 1)))
    return _alias(pattern, templates)


def _alias(pattern: re.Pattern[str], templates: list[str]) -> Alias | None:
    if not templates:
        return None
    return Alias(pattern.pattern, tuple(templates))


def _vite_pattern(alias: ViteAlias) -> re.Pattern[str]:
    """Matches a whole specifier, with groups for what comes before and after the alias."""
    source = alias.find
    if alias.flags is None:
        source = f"^{re.escape(alias.find)}(?=/|$)"
    elif re.search(r"\\[1-9]", source):  # Our own group would shift a back reference.
        raise Unconvertible(alias.find)
    whole = f"^(?P<before>.*?)(?:{source})(?P<after>.*)"
    if alias.flags and "i" in alias.flags:
        whole = f"(?i){whole}"
    return _compile(whole)


def _vite_targets(job: Job, root: str, replacement: str) -> list[str]:
    """A path may also be meant from the project's root."""
    targets = []
    target = _target(job, replacement)
    if target is not None:
        targets.append(target)
    top = replacement.lstrip("./").partition("/")[0]
    if replacement.startswith("./") or (target is None and (job.files / root / top).exists()):
        within_root = replacement.removeprefix(".").lstrip("/")
        targets.append("/" + posixpath.join(root, within_root))
    return targets


def _target(job: Job, replacement: str) -> str | None:
    """The replacement as a specifier, in which `/` is the root of the tree."""
    if not replacement.startswith("/"):
        return replacement
    if "/node_modules/" in replacement:
        return replacement.rpartition("/node_modules/")[2]
    path = tree_path(job, replacement)
    if path is None:
        return None
    if path and replacement.endswith("/"):
        return f"/{path}/"
    return f"/{path}"


def _compile(source: str) -> re.Pattern[str]:
    with_python_groups = re.sub(r"\(\?<(?=\w)", "(?P<", source)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # Python warns of sets that it may come to read differently.
        try:
            return re.compile(with_python_groups)
        except (re.error, Warning) as error:
            raise Unconvertible(source) from error


def _template(replacement: str, groups: range) -> str:
    """`groups` holds Python's number for each of JavaScript's groups."""

    def convert(reference: re.Match[str]) -> str:
        if not reference[1].isdigit():
            raise Unconvertible(replacement)
        number = int(reference[1])
        if not 0 < number <= len(groups):
            raise Unconvertible(replacement)
        return rf"\g<{groups[number - 1]}>"

    return re.sub(r"\$(\d+|[&`'$<])", convert, replacement.replace("\\", r"\\"))
