"""The engine `landlock`, which limits the files that gates can open, and needs no namespaces."""
