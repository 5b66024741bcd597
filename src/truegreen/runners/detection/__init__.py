"""Proposes gates for a tree that has no config.

What concerns one runner is in `detection.py` in that runner's folder.
"""
