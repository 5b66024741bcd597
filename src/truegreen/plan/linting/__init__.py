"""Plans an `each` gate whose children take many files, or that is `self_contained`."""
