"""How control moves through a script: what istanbul counts in it, and what V8's counters say about each."""
