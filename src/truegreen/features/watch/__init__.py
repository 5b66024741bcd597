"""`truegreen watch`: checks the working tree after each save, so that a commit need not."""
