"""Starts the servers that a gate's tests talk to, under any engine."""
