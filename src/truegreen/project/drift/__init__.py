"""Finds where what is installed plainly disagrees with what the tree asks for.

A gate borrows the checkout's installation, so drift could pass code that a fresh clone would fail.
The planner calls `gate.gate_drift` and `on_demand.with_extensions`.
"""
