"""Sets a repository and a machine up: `init`, hooks, `ci`, `doctor` and `gc`."""
