"""Breaks the code on purpose, to see whether the tests notice."""
