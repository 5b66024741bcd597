"""The controls that the config declares: each is an edit, and the tests that must catch it."""
