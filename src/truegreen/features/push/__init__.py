"""The policy on what may be pushed, and the checks that a push calls for."""
