"""The engines `podman` and `docker`."""
