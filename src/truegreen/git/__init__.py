"""Every git call: trees, changes and slots."""
