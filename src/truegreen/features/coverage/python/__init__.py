"""Measures Python sources from the arcs that coverage.py recorded."""
