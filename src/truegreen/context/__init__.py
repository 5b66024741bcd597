"""What a check starts from: the request, this machine, the tree with its policy, and each gate's key."""
