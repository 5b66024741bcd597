"""Whether an edit to a manifest can matter to the tools of a gate.

`readers` says which tools those are, `fields` what they never heed, and `comparing` decides. Code
that reads a manifest for itself sees every byte of it, and nothing here speaks for such code.
"""
