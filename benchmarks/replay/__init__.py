"""Seeded breaking edits in real packages, and who chooses the tests that they break."""
