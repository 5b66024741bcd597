"""Structural rules, judged on a tree's syntax and imports. Nothing of the user's is executed."""
