"""What a change takes away from the check itself."""
