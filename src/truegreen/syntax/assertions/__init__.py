"""Reads the assertions of a test file, so that two versions of it can be compared."""
