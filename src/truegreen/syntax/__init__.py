"""Facts about one file, from its syntax tree."""
