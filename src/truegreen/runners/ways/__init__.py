"""The ways to use a file that the probes claim to see, from which each runner builds its canary."""
