"""What a check starts from: the request, this machine, the tree, and each gate's key."""
