"""A tree's code, statement by statement: what each file imports, and what its names refer to."""
