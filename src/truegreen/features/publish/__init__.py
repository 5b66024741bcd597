"""Shares passes between machines: it reads the shared ledger, and `--publish` writes to it."""
