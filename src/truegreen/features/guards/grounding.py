"""A value ships only if it is in range, and cited on its own official host, at a page that was really retrieved."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Case, decision, prefixed
from truegreen.features.guards.numbers import implausible
from truegreen.model.values import ABSENT, changed_at

_ELSEWHERE = "elsewhere.invalid"
_CYRILLIC = dict(zip("aceopx", "\u0430\u0441\u0435\u043e\u0440\u0445", strict=True))


def cases(guard: Guard) -> Iterator[Case]:
    pages = list(dict.fromkeys(guard.sources.values()))
    for number, (field, url) in enumerate(guard.sources.items()):
        claim = {"name": field, "value": guard.good[field], "url": url}
        low, high = guard.range[field]
        yield decision(f"{field}: as given" if number else EXAMPLE, [claim, pages], ships=True)
        for name, edge in (("lower edge", low), ("upper edge", high)):
            yield decision(f"{field}: {name}", [claim | {"value": edge}, pages], ships=True)
        for name, value in prefixed(field, implausible(guard.good[field], low, high)):
            yield decision(name, [changed_at(claim, ("value",), value), pages], ships=False)
        for name, (cited, retrieved) in prefixed(field, _citations(url, pages)):
            yield decision(name, [changed_at(claim, ("url",), cited), retrieved], ships=False)


def _citations(url: str, pages: list[str]) -> Iterator[tuple[str, tuple[Any, list[str]]]]:
    """A page on a wrong host counts as retrieved, so that only a look at the host can refuse it."""
    parts, others = urlsplit(url), [page for page in pages if page != url]
    home = f"{parts.scheme}://{parts.netloc}/"
    yield "nothing retrieved", (url, [])
    unretrieved = {
        "the home page": home,
        "an unretrieved path": f"{home}never/retrieved",
        "an unretrieved path below the page": f"{home}{parts.path.strip('/')}/never-retrieved",
    }
    yield from (
        (name, (cited, pages)) for name, cited in unretrieved.items() if not _is_among(cited, pages)
    )
    if not _is_among(home, [url]):
        yield "only the home page retrieved", (url, [home, *others])
    for name, cited in {
        "no citation": ABSENT,
        "a null citation": None,
        "an empty citation": "",
    }.items():
        yield name, (cited, pages)
    yield "a citation that is no address", ("the official site", [*pages, "the official site"])
    own = _site(url)
    if foreign := next((page for page in others if not _overlap(_site(page), own)), None):
        yield "another value's host", (foreign, pages)
    for name, start in _wrong_hosts(parts.hostname or "", own).items():
        cited = f"{parts.scheme}://{start}{parts.path}"
        yield name, (cited, [*pages, cited])


def _wrong_hosts(host: str, site: str) -> dict[str, str]:
    """A guard may allow every host under `site`, so none of these is."""
    *front, name, ending = site.split(".") if "." in site else (site, "invalid")
    hosts = {
        "another host": _ELSEWHERE,
        "a look-alike host": f"not{site}",
        "a look-alike host with another ending": f"{'.'.join([*front, name])}.invalid",
        "a suffix host": f"{host}.{_ELSEWHERE}",
        "a userinfo host": f"{host}@{_ELSEWHERE}",
        "a userinfo host with a password": f"{host}:x@{_ELSEWHERE}",
        "the host in the path": f"{_ELSEWHERE}/{host}",
    }
    if letter := next((letter for letter in name if letter in _CYRILLIC), None):
        hosts["a look-alike host in Cyrillic"] = ".".join(
            [*front, name.replace(letter, _CYRILLIC[letter], 1), ending]
        )
    return {case: start for case, start in hosts.items() if start != site}


def _site(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")


def _overlap(one: str, other: str) -> bool:
    return f".{one}".endswith(f".{other}") or f".{other}".endswith(f".{one}")


def _is_among(url: str, pages: list[str]) -> bool:
    return url.rstrip("/") in (page.rstrip("/") for page in pages)
