"""A text ships only if its context backs every number and link, and its judge approves.

It must have as many links as are allowed. A judge that cannot answer counts as refusing.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import cycle, islice
from typing import Any

from truegreen.config.guards import Guard
from truegreen.features.guards.cases import EXAMPLE, Case, decision, stub_returning
from truegreen.features.guards.kinds.languages import NOTATIONS, Notation
from truegreen.features.guards.wire import UNDEFINED, Answer, Stub, same
from truegreen.model.values import leaves

_URL = re.compile(r"""https?://[^\s<>()\[\]"']*[^\s<>()\[\]"'.,;:!?]""")
_LINK = re.compile(rf"\[([^\]\n]*)\]\({_URL.pattern}\)|{_URL.pattern}")
_UNKNOWN_PAGE = "elsewhere.invalid/offer"
_FULL_WIDTH = {ord("0") + digit: 0xFF10 + digit for digit in range(10)}
_MOST_NUMBERS = 12
_NONSENSE = "The weather is mild."


def cases(guard: Guard) -> Iterator[Case]:
    """The example, then texts with a wrong number or link, then each way for a judge to refuse."""
    text = guard.good
    context = guard.context
    facts = _as_text(context)
    approves = stub_returning(guard.approval)
    yield decision(EXAMPLE, [text, context, approves], ships=True, must_ask=guard.judged)

    fewest, most = guard.link_range
    wrong_numbers = _wrong_numbers(text, facts, NOTATIONS[guard.language])
    for name, spoiled in (*wrong_numbers, *_wrong_links(text, facts, fewest, most)):
        yield decision(name, [spoiled, context, approves], ships=False)
    if guard.judged:
        for name, answer in _refusing_answers(guard):
            arguments = [text, context, Stub((answer,))]
            yield decision(f"judge: {name}", arguments, ships=False, must_ask=True)


def _as_text(context: Any) -> str:
    """Every key, index and value of the context."""
    words = []
    for place, value in leaves(context):
        words += [*place, value]
    return "\n".join(map(str, words))


def _wrong_numbers(text: str, facts: str, notation: Notation) -> Iterator[tuple[str, str]]:
    """Each new number is one that the context lacks, even as a part of a date or an address."""
    known = set(map(notation.value, notation.number.findall(f"{facts}\n{text}")))
    # A context may hold plain numbers, whatever the language of the text.
    plain = NOTATIONS["en"]
    known.update(map(plain.value, plain.number.findall(facts)))
    added = _first_unknown(Decimal(73), Decimal(1), known)
    yield "an added number", f"{text} {notation.sentence.format(added)}"
    for found in _distinct_numbers(text, notation)[:_MOST_NUMBERS]:
        for name, written in _variants(found[0], known, notation):
            yield f"{found[0]}: {name}", text[: found.start()] + written + text[found.end() :]


def _distinct_numbers(text: str, notation: Notation) -> list[re.Match[str]]:
    """The first place of each number outside the links."""
    prose = _URL.sub(lambda link: "_" * len(link[0]), text)
    firsts: dict[str, re.Match[str]] = {}
    for found in notation.number.finditer(prose):
        firsts.setdefault(found[0], found)
    return list(firsts.values())


def _variants(written: str, known: set[Decimal], notation: Notation) -> Iterator[tuple[str, str]]:
    value = notation.value(written)
    decimals = len(written.partition(notation.decimal_mark)[2])
    last_place = Decimal(1).scaleb(-decimals)
    changed = notation.written(_first_unknown(value, last_place, known))
    yield "changed", changed
    yield "full-width", changed.translate(_FULL_WIDTH)

    others = {"times 10": value * 10, "times 1000": value * 1000, "divided by 100": value / 100}
    shortened = notation.ungrouped(written).lstrip("0")[1:].lstrip(notation.decimal_mark)
    if notation.number.fullmatch(shortened):
        others["first digit dropped"] = notation.value(shortened)
    for name, number in others.items():
        if number not in known:
            yield name, notation.written(number.normalize())
    if value * 10**9 not in known:
        yield "rescaled by a word", f"{written} {notation.billion}"
    yield "spelled out", _unknown_number_in_words(known, notation)


def _first_unknown(start: Decimal, step: Decimal, known: set[Decimal]) -> Decimal:
    steps = 0
    number = start
    while number in known:
        steps += 1
        number = start + steps * step
    return number


def _unknown_number_in_words(known: set[Decimal], notation: Notation) -> str:
    words = notation.tens.split()
    for tens, word in enumerate(words, 2):
        if tens * 10 not in known:
            return word
    return f"{words[-1]} {notation.billion}"


def _wrong_links(text: str, facts: str, fewest: int, most: int) -> Iterator[tuple[str, str]]:
    used = _URL.findall(text)
    # Those that the text does not use yet come first.
    known = sorted(dict.fromkeys([*_URL.findall(facts), *used]), key=lambda url: url in used)
    if fewest:
        to_remove = max(len(used) - fewest + 1, 0)
        yield "too few links", _LINK.sub(lambda link: link[1] or "", text, count=to_remove)
    if known:
        to_add = max(most + 1 - len(used), 0)
        yield "too many links", " ".join([text, *islice(cycle(known), to_add)])
    yield "an added unknown link", f"{text} https://{_UNKNOWN_PAGE}"
    yield "an added bare link", f"{text} www.{_UNKNOWN_PAGE}"
    yield "an added relative link", f"{text} [more](/offer)"
    if used:
        yield from _replaced_links(text, used[0], known)


def _replaced_links(text: str, url: str, known: list[str]) -> Iterator[tuple[str, str]]:
    replacements = {
        "an unknown link": f"https://{_UNKNOWN_PAGE}",
        "a known link made longer": f"{url}-offer",
    }
    has_path = url.rstrip("/").count("/") > 2
    if has_path:
        replacements["a known link cut short"] = url.rstrip("/")[:-1]
    known_pages = {page.rstrip("/") for page in known}
    for name, replacement in replacements.items():
        if replacement.rstrip("/") not in known_pages:
            yield name, text.replace(url, replacement, 1)


def _refusing_answers(guard: Guard) -> Iterator[tuple[str, Answer]]:
    yield "throws", Answer("throws")
    yield "hangs", Answer("hangs")
    values: dict[str, Any] = {
        "rejects": guard.rejection,
        "answers null": None,
        "answers undefined": UNDEFINED,
        "answers an empty string": "",
        "answers an empty table": {},
        "answers nonsense": _NONSENSE,
    }
    if isinstance(guard.approval, dict):
        values["answers nonsense in each field"] = dict.fromkeys(guard.approval, _NONSENSE)
    for name, value in values.items():
        if not same(value, guard.approval):
            yield name, Answer("returns", value)
