"""Turns captures into what they prove of each source file."""
