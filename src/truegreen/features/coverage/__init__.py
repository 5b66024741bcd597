"""Turns captures into what they prove of each source file."""

import os

# numpy would start a thread for each core as it is imported, and no matrix here is large enough to use them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Once it has freed a block this large, glibc reuses the memory of each capture and matrix, and does not map it afresh.
bytes(16_000_000)
