"""Damages each kind of file and folder that truegreen keeps, in each way."""

import random
import re
from itertools import product
from pathlib import Path

from scripts.abuse.victim import COMMANDS, Victim
from truegreen.state.files import remove

WAYS = ("truncated", "garbage", "emptied", "flipped", "of the wrong type")
_AT_ONCE = 5
_NAMES = re.compile(r"\b([0-9a-f]{12,}|[0-9a-f]{2}|\d{8}-\d{6}-\w{4})\b")
# Below these, one path is as good as another.
_BULK = re.compile(r"(/(?:tree/project|tree(?!/project)|logs|tmp|artifacts|captures|coverage|runner|outputs/\*)/).+")


def damages(victim: Victim, count: int) -> None:
    """`count` pairs of a kind and a way, a few at a time. The trees are not staged, so their objects are ours."""
    dice = victim.dice
    victim.story = "before any damage"
    victim.edit(is_good=False, is_staged=False)
    victim.works("check")
    victim.edit(is_good=True, is_staged=False)
    for command in ("coverage", "check"):
        victim.works(command)
    pairs = list(product(_kinds(victim.home), WAYS))
    dice.shuffle(pairs)
    victim.counts["pairs that there are"] = len(pairs)
    while pairs and victim.counts["pairs"] < count:
        kinds, chosen = _kinds(victim.home), {}
        for kind, way in list(pairs):
            paths = kinds.get(kind, [])
            if paths and way != WAYS[-1] and all(path.is_dir() for path in paths):
                pairs.remove((kind, way))
                victim.counts["pairs that there are"] -= 1
            elif paths and len(chosen) < _AT_ONCE and not any(_overlap(kind, other) for other in chosen):
                chosen[kind] = way
                pairs.remove((kind, way))
        if not chosen:  # What is left is in a kind of run that has been pruned.
            victim.works("coverage")
            pairs = [pair for pair in pairs if pair[0] in _kinds(victim.home)]
            continue
        victim.story = ", ".join(f"{kind} {way}" for kind, way in chosen.items())
        victim.counts["pairs"] += len(chosen)
        for kind, way in chosen.items():
            for path in kinds[kind]:
                spoil(path, way, dice)
        faults = len(victim.faults)
        if any("/runs" in kind for kind in chosen):
            victim.finish(victim.start("show"), {0, 2}, judges=False)
        victim.works(dice.choice(("check", "check --all", "check --all", *COMMANDS[2:])))
        victim.edit(is_good=not victim.is_good, is_staged=False)
        victim.works("check")
        if len(victim.faults) > faults:  # So that one fault is not reported in every round.
            remove(victim.home)
            victim.works("check")


def spoil(path: Path, way: str, dice: random.Random) -> None:
    if way == WAYS[-1]:
        was_folder = path.is_dir()
        remove(path)
        path.write_text("no folder") if was_folder else (path / "inner").mkdir(parents=True)
    elif path.is_file():
        content = bytearray(path.read_bytes())
        for _ in range(1 + len(content) // 500 if way == "flipped" and content else 0):
            content[dice.randrange(len(content))] ^= 1 << dice.randrange(8)
        spoiled = {"truncated": content[: len(content) * 2 // 3], "garbage": dice.randbytes(300), "emptied": b""}
        path.chmod(path.stat().st_mode | 0o200)
        path.write_bytes(spoiled.get(way, content))


def _kinds(home: Path) -> dict[str, list[Path]]:
    """Paths that differ only in ids and dates are of one kind."""
    kinds: dict[str, list[Path]] = {}
    for path in sorted(path for path in home.glob("*/**/*") if not path.is_symlink()):
        kind = _BULK.sub(r"\1…", _NAMES.sub("*", str(path.relative_to(home))))
        if not (kind.endswith("…") and path.is_dir()):
            kinds.setdefault(kind, []).append(path)
    return dict(sorted(kinds.items()))


def _overlap(kind: str, other: str) -> bool:
    return f"{kind}/".startswith(f"{other}/") or f"{other}/".startswith(f"{kind}/")
