"""Runs tests on trees that were edited on purpose, apart from the ledger's record of those tests."""
