"""Where and how a gate's processes run."""
