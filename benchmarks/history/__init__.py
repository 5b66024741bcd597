"""Replays a repository's own commits through truegreen, a peer and the bare test runner."""
