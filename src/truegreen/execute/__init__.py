"""Runs gates and keeps their evidence."""
