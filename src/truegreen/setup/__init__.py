"""Setting a repository and a machine up: `init`, hooks, `doctor` and `gc`."""
