"""Guard contracts: proof that a project's own safety checks refuse what they should.

A *guard* is such a check, and its *adapter* is the function by which the config says to call it.
Each module of `kinds/` makes up the cases of one kind of contract, `adapter.py` has a probe make
the calls, and `contract.py` judges what came of them.
"""
