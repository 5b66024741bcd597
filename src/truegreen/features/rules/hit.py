"""What a search yields."""

from typing import NamedTuple

from truegreen.syntax.outline.facts import Site


class Hit(NamedTuple):
    """A place where a file calls, imports, names or spells what a rule lists."""

    path: str
    line: int
    # As the rule writes it, after its key: `call setInterval`.
    pattern: str
    message: str
    # Where it stands in the file's outline. An import has its specifier instead, since finding it
    # takes no outline.
    site: Site | None = None
    specifier: str = ""
    # The files whose exports it goes through.
    via: tuple[str, ...] = ()
