"""Has a gate's processes leave captures of coverage, and holds them to account for those."""
