"""Presents coverage: in the terminal, as pages, and in the formats that other tools read."""
