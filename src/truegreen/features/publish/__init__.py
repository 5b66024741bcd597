"""Shares passes between machines."""
