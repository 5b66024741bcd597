"""Module resolution, and the graph of what depends on what. Start at `build`."""
