"""Times `truegreen check` against `vitest related` over random edits to function bodies in zod.

`python -m benchmarks.edit_to_verdict [EDITS]`. The edits break nothing, so neither side gains by stopping
early, and both have a worker for each core.
"""

import os
import sys
import tempfile
import time
from itertools import islice

from benchmarks.replay.edits import Editor
from benchmarks.replay.subjects import SUBJECTS, environment, offline, restore, working_copy
from benchmarks.timing import TRUEGREEN, compile_truegreen, timed

_RELATED = ("vitest", "related", "--run", "--passWithNoTests", f"--maxWorkers={os.cpu_count()}")


def main(edits: int = 20) -> None:
    compile_truegreen()
    folder = working_copy(SUBJECTS["zod"], "plan")
    ours = theirs = 0.0
    with tempfile.TemporaryDirectory() as home:
        env = environment(folder) | {"TRUEGREEN_HOME": home}
        print(f"first check: {timed([TRUEGREEN, 'check'], folder, env):.1f} s")
        for edit in islice(Editor(SUBJECTS["zod"], folder, 3).edits(("harmless",)), edits):
            restore(folder)
            edit.apply(folder)
            checked = timed([TRUEGREEN, "check"], folder, env)
            started = time.perf_counter()
            assert offline(folder, *_RELATED, *edit.files).returncode == 0
            related = time.perf_counter() - started
            ours, theirs = ours + checked, theirs + related
            print(f"{edit.where:48} truegreen {checked:5.1f} s, vitest related {related:5.1f} s", flush=True)
    print(f"in all: truegreen {ours:.0f} s, vitest related {theirs:.0f} s; ours is {ours / theirs:.2f} of theirs")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
