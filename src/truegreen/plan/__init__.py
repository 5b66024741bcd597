"""What to run, what may be left out, and what may be stored.

The rules are in `files`, `commands`, `widening`, `trust` and `update`, and do no I/O. The two
planners answer their questions from git, the ledger and the import graph. Nothing here runs a gate.
"""
