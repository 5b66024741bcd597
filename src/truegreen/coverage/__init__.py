"""Turns captures into what they prove of each source file."""

import os

# numpy would start a thread for each core as it is imported, and no matrix here is large enough to use them.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
