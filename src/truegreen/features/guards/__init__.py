"""Guard contracts: the hostile cases of each kind, and what must come of them."""
