"""What kind of project a tree holds, and what is installed for it."""
