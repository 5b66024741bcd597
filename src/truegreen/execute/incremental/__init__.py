"""Lets a type checker start from the part of its last run that no change since can reach."""
