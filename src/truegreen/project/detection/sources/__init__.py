"""Reads the files that say what a team runs: workflows, task files and the configs of hooks."""
