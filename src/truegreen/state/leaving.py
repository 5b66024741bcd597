"""Clean-up that must be done before the process exits. The command line skips `atexit`."""

from contextlib import ExitStack

LEAVING = ExitStack()
