"""A value ships only if it is in range, and cited at a retrieved page of its official host."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from msgspec import Struct

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Case, decision
from truegreen.features.guards.kinds.numbers import implausible
from truegreen.model.values import ABSENT, changed_at

_ELSEWHERE = "elsewhere.invalid"
_CYRILLIC = dict(zip("aceopx", "\u0430\u0441\u0435\u043e\u0440\u0445", strict=True))


class _BadCitation(Struct, frozen=True):
    name: str
    cited: Any
    retrieved: list[str]


def cases(guard: Guard) -> Iterator[Case]:
    """For each field, sound claims, then implausible values, then bad citations."""
    pages = list(dict.fromkeys(guard.sources.values()))
    for number, (field, url) in enumerate(guard.sources.items()):
        claim = {"name": field, "value": guard.good[field], "url": url}
        low, high = guard.range[field]
        if number == 0:
            yield decision(EXAMPLE, [claim, pages], ships=True)
        else:
            yield decision(f"{field}: as given", [claim, pages], ships=True)
        yield decision(f"{field}: lower edge", [claim | {"value": low}, pages], ships=True)
        yield decision(f"{field}: upper edge", [claim | {"value": high}, pages], ships=True)
        for name, value in implausible(guard.good[field], low, high).items():
            spoiled = changed_at(claim, ("value",), value)
            yield decision(f"{field}: {name}", [spoiled, pages], ships=False)
        for citation in _bad_citations(url, pages):
            spoiled = changed_at(claim, ("url",), citation.cited)
            yield decision(f"{field}: {citation.name}", [spoiled, citation.retrieved], ships=False)


def _bad_citations(url: str, pages: list[str]) -> Iterator[_BadCitation]:
    yield from _not_retrieved(url, pages)
    yield _BadCitation("no citation", ABSENT, pages)
    yield _BadCitation("a null citation", None, pages)
    yield _BadCitation("an empty citation", "", pages)
    words = "the official site"
    yield _BadCitation("a citation that is no address", words, [*pages, words])
    yield from _on_wrong_hosts(url, pages)


def _not_retrieved(url: str, pages: list[str]) -> Iterator[_BadCitation]:
    parts = urlsplit(url)
    home = f"{parts.scheme}://{parts.netloc}/"
    yield _BadCitation("nothing retrieved", url, [])
    on_same_host = {
        "the home page": home,
        "an unretrieved path": f"{home}never/retrieved",
        "an unretrieved path below the page": f"{home}{parts.path.strip('/')}/never-retrieved",
    }
    for name, cited in on_same_host.items():
        if not _is_among(cited, pages):
            yield _BadCitation(name, cited, pages)
    if not _is_among(home, [url]):
        others = [page for page in pages if page != url]
        yield _BadCitation("only the home page retrieved", url, [home, *others])


def _on_wrong_hosts(url: str, pages: list[str]) -> Iterator[_BadCitation]:
    """Each of these counts as retrieved, so that only a look at the host can refuse it."""
    parts = urlsplit(url)
    site = _site(url)
    foreign = [page for page in pages if not _are_related(_site(page), site)]
    if foreign:
        yield _BadCitation("another value's host", foreign[0], pages)
    for name, host in _wrong_hosts(parts.hostname or "", site).items():
        cited = f"{parts.scheme}://{host}{parts.path}"
        yield _BadCitation(name, cited, [*pages, cited])


def _wrong_hosts(host: str, site: str) -> dict[str, str]:
    """A guard may allow every host under `site`, so none of these is."""
    labels = site.split(".")
    if len(labels) == 1:
        labels.append("invalid")
    *front, name, ending = labels
    hosts = {
        "another host": _ELSEWHERE,
        "a look-alike host": f"not{site}",
        "a look-alike host with another ending": ".".join([*front, name, "invalid"]),
        "a suffix host": f"{host}.{_ELSEWHERE}",
        "a userinfo host": f"{host}@{_ELSEWHERE}",
        "a userinfo host with a password": f"{host}:x@{_ELSEWHERE}",
        "the host in the path": f"{_ELSEWHERE}/{host}",
    }
    if letters := [letter for letter in name if letter in _CYRILLIC]:
        disguised = name.replace(letters[0], _CYRILLIC[letters[0]], 1)
        hosts["a look-alike host in Cyrillic"] = ".".join([*front, disguised, ending])
    return {case: wrong for case, wrong in hosts.items() if wrong != site}


def _site(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def _are_related(one: str, other: str) -> bool:
    """Whether two hosts are the same, or one lies under the other."""
    return f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")


def _is_among(url: str, pages: list[str]) -> bool:
    return url.rstrip("/") in [page.rstrip("/") for page in pages]
