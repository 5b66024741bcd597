"""The plan and its reasons. Nothing here does I/O."""
