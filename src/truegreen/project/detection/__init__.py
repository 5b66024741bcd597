"""Reads a project's own scripts and settings, so that gates can be proposed for it."""
