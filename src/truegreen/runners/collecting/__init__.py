"""Has a gate's processes leave captures of coverage, and finds out which captures are lacking."""
