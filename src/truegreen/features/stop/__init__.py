"""The hook that a coding agent runs when it is about to stop."""
