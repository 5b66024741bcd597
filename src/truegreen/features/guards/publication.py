"""Every number is in the context, links are known and as many as allowed, and a judge that cannot answer refuses."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import count, cycle, islice
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Case, answering, decision, prefixed
from truegreen.features.guards.wire import UNDEFINED, Answer, Stub, same
from truegreen.model.values import leaves

_URL = re.compile(r"""https?://[^\s<>()\[\]"']*[^\s<>()\[\]"'.,;:!?]""")
_LINK = re.compile(rf"\[([^\]\n]*)\]\({_URL.pattern}\)|{_URL.pattern}")
_NUMBER = re.compile(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?")
_UNKNOWN = "elsewhere.invalid/offer"
_FULL_WIDTH = {ord("0") + digit: 0xFF10 + digit for digit in range(10)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_MOST_NUMBERS = 12
_NONSENSE = "The weather is mild."


def cases(guard: Guard) -> Iterator[Case]:
    text, context, approves = guard.good, guard.context, answering(guard.approval)
    facts = " ".join(str(part) for place, value in leaves(context) for part in (*place, value))
    yield decision(EXAMPLE, [text, context, approves], ships=True, must_ask=guard.judged)
    for name, spoiled in (
        *_wrong_numbers(text, facts),
        *_wrong_links(text, facts, *guard.link_range),
    ):
        yield decision(name, [spoiled, context, approves], ships=False)
    for name, answer in prefixed("judge", _refusing_answers(guard)) if guard.judged else ():
        yield decision(name, [text, context, Stub((answer,))], ships=False, must_ask=True)


def _wrong_numbers(text: str, facts: str) -> Iterator[tuple[str, str]]:
    """Each new number is one that the context lacks, even as a part of a date or an address."""
    known = {_value(written) for written in _NUMBER.findall(f"{facts} {text}")}
    stranger = next(number for number in count(73) if number not in known)
    yield "an added number", f"{text} It is {stranger}."
    prose = _URL.sub(lambda link: " " * len(link[0]), text)
    firsts = {found[0]: found for found in reversed(list(_NUMBER.finditer(prose)))}
    for found in sorted(firsts.values(), key=lambda found: found.start())[:_MOST_NUMBERS]:
        for name, written in prefixed(found[0], _variants(found[0], known)):
            yield name, text[: found.start()] + written + text[found.end() :]


def _variants(written: str, known: set[Decimal]) -> Iterator[tuple[str, str]]:
    value = _value(written)
    last_place = Decimal(1).scaleb(-len(written.partition(".")[2]))
    changed = next(
        number for steps in count(1) if (number := value + steps * last_place) not in known
    )
    yield from (("changed", f"{changed:f}"), ("full-width", f"{changed:f}".translate(_FULL_WIDTH)))
    others = {"times 10": value * 10, "times 1000": value * 1000, "divided by 100": value / 100}
    if (cut := written.replace(",", "").lstrip("0")[1:].lstrip(".")) and _NUMBER.fullmatch(cut):
        others["first digit dropped"] = _value(cut)
    yield from (
        (name, f"{number.normalize():f}") for name, number in others.items() if number not in known
    )
    if value * 10**9 not in known:
        yield "rescaled by a word", f"{written} billion"
    words = {number * 10: word for number, word in enumerate(_TENS, 2)}
    yield (
        "spelled out",
        next((word for number, word in words.items() if number not in known), "ninety trillion"),
    )


def _value(written: str) -> Decimal:
    return Decimal(written.replace(",", ""))


def _wrong_links(text: str, facts: str, fewest: int, most: int) -> Iterator[tuple[str, str]]:
    used = _URL.findall(text)
    known = sorted(dict.fromkeys((*_URL.findall(facts), *used)), key=used.__contains__)
    if fewest:
        yield (
            "too few links",
            _LINK.sub(lambda link: link[1] or "", text, count=max(len(used) - fewest + 1, 0)),
        )
    if known:
        yield (
            "too many links",
            " ".join([text, *islice(cycle(known), max(most + 1 - len(used), 0))]),
        )
    for name, link in {
        "an added unknown link": f"https://{_UNKNOWN}",
        "an added bare link": f"www.{_UNKNOWN}",
        "an added relative link": "[more](/offer)",
    }.items():
        yield name, f"{text} {link}"
    for url in used[:1]:
        swaps = {
            "an unknown link": f"https://{_UNKNOWN}",
            "a known link made longer": f"{url}-offer",
        }
        swaps |= (
            {"a known link cut short": url.rstrip("/")[:-1]}
            if url.rstrip("/").count("/") > 2
            else {}
        )
        unknown = {
            name: new
            for name, new in swaps.items()
            if new.rstrip("/") not in (k.rstrip("/") for k in known)
        }
        yield from ((name, text.replace(url, new, 1)) for name, new in unknown.items())


def _refusing_answers(guard: Guard) -> Iterator[tuple[str, Answer]]:
    yield from (("throws", Answer("throws")), ("hangs", Answer("hangs")))
    answers: dict[str, Any] = {
        "rejects": guard.rejection,
        "answers null": None,
        "answers undefined": UNDEFINED,
        "answers an empty string": "",
        "answers an empty table": {},
        "answers nonsense": _NONSENSE,
    }
    if isinstance(guard.approval, dict):
        answers["answers nonsense in each field"] = dict.fromkeys(guard.approval, _NONSENSE)
    yield from (
        (name, Answer("returns", value))
        for name, value in answers.items()
        if not same(value, guard.approval)
    )
