"""What this machine has installed for a project: programs and dependencies."""
