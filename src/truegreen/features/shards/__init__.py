"""Divides a check among machines, and joins their results."""
