"""Structural rules, judged on a tree's syntax and imports. None of the user's code is run."""
