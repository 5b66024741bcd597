"""The engine `bubblewrap`, which isolates gates with Linux namespaces."""
