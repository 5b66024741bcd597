"""Coverage that never overstates: a check whose gates leave captures, which are then measured.

1. `stage` chooses the `layers`, and has each of them `collecting`.
2. `evidence` reads what they left, and `reconcile` says what is missing from it.
3. `measure` works out what the captures prove of each file in the `denominator`, by way of
   `javascript/` and `python/`.
4. `verdict` compares the `counts` with the `target`, and has `report/` present them.

In an ordinary check only `artifact_stage` takes part.
"""
