"""JavaScript, Python and shell, lowered to one kind of tree, for analyses to share."""
