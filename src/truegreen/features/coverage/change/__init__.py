"""`change.covered`: has a check require that tests run the changed lines."""
