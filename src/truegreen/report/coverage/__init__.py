"""Coverage in each format."""
