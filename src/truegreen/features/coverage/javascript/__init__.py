"""Measures JavaScript and TypeScript from V8's counters.

1. `instances` reads the captures, and `recognise` finds which sources each script is evidence for.
2. `links` tie the parts of a script to those of a source. They come from source maps (`maps`,
   `pairing`), from a copy of the source inside the script (`embedded`), from `artifacts`, or
   from the marks that the source was given (`marked_sources`).
3. `counters` reads V8's counts, and `bounds` infers from them how often every other part ran.
4. `batch` carries those bounds over the links, and `tally` adds them up for each source.
"""

import os

# On import, numpy would start a thread for each core. No matrix here is large enough to use them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Once it has freed a block this large, glibc reuses the memory of each capture and matrix, and does
# not map it afresh.
bytes(16_000_000)
