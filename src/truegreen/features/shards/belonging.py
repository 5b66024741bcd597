"""Says which of some runs are the shards of one check, and whether any shard is missing."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct

from truegreen.model.plan import RunRecord
from truegreen.model.shards import Shard
from truegreen.model.verdict import Diagnostic, Verdict

_SAME_SPLIT = (
    "Give every shard the same tree, options and `--plan`, and merge the runs of one check only."
)
_RUN_IT = "Run it, and give its run directory too."


class _Split(Struct, frozen=True):
    """What the shards of one check have in common."""

    tree: str | None
    id: str


def shard_of(record: RunRecord) -> Shard:
    """A check that was not divided is its own only shard."""
    return record.shard or Shard(split=record.plan_id)


def shards_of_one_check(
    records: Sequence[RunRecord], plan_id: str | None
) -> tuple[list[RunRecord], list[Diagnostic]]:
    """One record for each shard of the split that most share, the leader first, and what is amiss.

    With a `plan_id`, only a split of that plan can be chosen.
    """
    chosen = _commonest_split(records, plan_id)
    found: dict[Shard, RunRecord] = {}
    problems = []
    # Of two runs of one shard, a failure must be the one that counts.
    for record in sorted(records, key=lambda record: record.verdict is not Verdict.FAIL):
        shard = shard_of(record)
        if _split_of(record) != chosen:
            problems.append(_foreign(record, chosen))
        elif shard in found:
            message = f"{shard} is here twice: {found[shard].run_dir} and {record.run_dir}"
            problems.append(Diagnostic("shard-repeated", message, "Give each shard's run once."))
        else:
            found[shard] = record
    shards = sorted(found, key=_position)
    problems.extend(_gaps(shards))
    return [found[shard] for shard in shards], problems


def _split_of(record: RunRecord) -> _Split:
    return _Split(record.tree, shard_of(record).split)


def _commonest_split(records: Sequence[RunRecord], plan_id: str | None) -> _Split | None:
    splits = Counter(_split_of(record) for record in records if plan_id in (None, record.plan_id))
    if not splits:
        return None
    [(split, _)] = splits.most_common(1)
    return split


def _foreign(record: RunRecord, chosen: _Split | None) -> Diagnostic:
    what = "plan, or other options"
    if chosen and record.tree != chosen.tree:
        what = "tree"
    return Diagnostic("shard-foreign", f"{record.run_dir} is a run of another {what}", _SAME_SPLIT)


def _position(shard: Shard) -> tuple[bool, str, int, int]:
    return not shard.leads, shard.exclusive or "", shard.count, shard.index


def _gaps(shards: Sequence[Shard]) -> Iterator[Diagnostic]:
    """A missing job for the exclusive gates shows in those gates, as a check need not have any."""
    counts = {shard.exclusive: shard.count for shard in shards}
    counts_differ = any(shard.count != counts[shard.exclusive] for shard in shards)
    options_differ = None in counts and len(counts) > 1
    if counts_differ or options_differ:
        message = (
            "these runs divide the check in different ways: "
            "they differ in the N of --shard, or in --exclusive"
        )
        yield Diagnostic("shard-foreign", message, _SAME_SPLIT)
        return
    if list(counts) == ["only"]:
        yield Diagnostic("shard-missing", "there is no run with `--exclusive skip`", _RUN_IT)
    for exclusive, count in counts.items():
        present = {shard.index for shard in shards if shard.exclusive == exclusive}
        for index in range(1, count + 1):
            if index not in present:
                missing = Shard(index, count, exclusive)
                yield Diagnostic("shard-missing", f"{missing} is missing", _RUN_IT)
