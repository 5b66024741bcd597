"""Fixing: runs the gates' `fix` commands in the sandbox, and applies what they changed."""
