"""Turns a checker's command into a gate, which goes file by file where that gives the same verdict.

Each tool still applies its own ignore files, so the globs need only hold all that it would find.
"""
