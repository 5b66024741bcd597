"""The services that `init` proposes, from a compose file or a CI workflow."""
