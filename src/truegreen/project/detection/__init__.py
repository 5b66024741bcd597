"""Reads a project's own scripts and settings."""
