"""Finds where what is installed plainly disagrees with what the tree asks for."""
