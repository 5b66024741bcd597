"""How control moves through a script: what istanbul counts in it, and what V8's counters prove.

`read.read_flow` walks a syntax tree in the order of evaluation, and gives a `facts.Flow`. The
walker is one class, built up a file at a time: `expressions`, `statements`, `choices`, `loops` and
`functions`. `marking` adds code to a script that makes V8 count what it otherwise would not.
"""
