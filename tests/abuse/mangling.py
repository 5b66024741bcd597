"""Seeded damage to a sound input. Set MANGLED to a number above 1 to try that many times as much."""

import json
import os
import random
import re

_TIMES = int(os.environ.get("MANGLED", "1"))
DEEP = b"[" * 100_000 + b"]" * 100_000
_ODD = [None, True, -1, 0, 7, 2**31, 10**30, -1.5, 1e308, float("nan"), float("inf"), [], {}, [[]], [None], {"": 1}]
_ODD += ["", "x", "\0", "\ud800", "../..", "/", "é\n\x1b[2J", "a" * 5000, "pass", "skip", "\1deep"]
_SCRAPS = [b"\0", b"\xff", b"\r", b"\n", b"\\", b'"', b"'", b"9" * 5000, b"\xef\xbb\xbf", b"[" * 3000, b"{a:" * 3000]
_SCRAPS += [bytes([char]) for char in b"[]{}().,:;=#*&!~$<>- "]


def in_bytes(content, count):
    """Cut, flipped, repeated, and with scraps put in."""
    dice = random.Random(1)
    yield from (b"", DEEP)
    for _ in range(count * _TIMES):
        at, end = sorted(dice.randrange(len(content)) for _ in range(2))
        near = min(end, at + 8)
        yield dice.choice(
            (
                content[:end],
                content[:at] + content[near:],
                content[:end] + content[at:],
                content[:at] + bytes([content[at] ^ 1 << dice.randrange(8)]) + content[at + 1 :],
                *(content[:at] + dice.choice(_SCRAPS) + content[rest:] for rest in (at, near)),
            )
        )


def in_values(document, count):
    """Well-formed JSON, in which one value is another or is gone. Each key gets its share."""
    dice, text = random.Random(1), json.dumps(document)
    for _ in range(count * _TIMES):
        copy = json.loads(text)
        owner, key = dice.choice(list(_places(copy)))
        kin = [odd for odd in _ODD if type(odd) is type(owner[key])]
        if dice.random() < 0.15:
            del owner[key]
        else:
            owner[key] = dice.choice(kin if kin and dice.random() < 0.7 else _ODD)
        yield json.dumps(copy).encode().replace(rb'"\u0001deep"', DEEP)


def in_json(content, count):
    yield from in_bytes(content, count // 3)
    yield from in_values(json.loads(content), count)


def in_lines(content, count):
    """For a JSON document to a line."""
    yield from in_bytes(content, count // 3)
    yield DEEP + b"\n"
    for mangled in in_values([[json.loads(line), "\2"] for line in content.splitlines()], count):
        yield re.sub(rb', "\\u0002"\](, \[)?', b"\n", mangled[2:-1])


def _places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])
