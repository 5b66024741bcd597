"""Coverage that never overstates: a check whose gates leave captures, which are then measured.

`javascript/` and `python/` work out what the captures prove, and `report/` presents that.
"""
