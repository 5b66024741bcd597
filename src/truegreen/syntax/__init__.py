"""What one file's text says, worked out from its syntax tree. Start at `languages`."""
