"""Lets a worktree's gates share one copy of its dependencies, through hard links.

No link leads to a file of the user's. But a gate that writes to a linked file changes it for all.
So each gate's writes are watched, and a run that such a write can have reached does not count.
"""
