"""What a command keeps for all of its run, and waits for before it exits. `os._exit` skips `atexit`."""

from contextlib import ExitStack

LEAVING = ExitStack()
