"""Warns when the project's own linter command outgrows the gate that was written for it."""
