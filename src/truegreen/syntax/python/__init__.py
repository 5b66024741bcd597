"""The `Language` for Python, in `language`, and the readers that it is made of."""
