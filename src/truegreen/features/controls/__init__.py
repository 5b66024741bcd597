"""Edits to a tree, and what a test's answer to one is worth. Nothing here runs a test."""
