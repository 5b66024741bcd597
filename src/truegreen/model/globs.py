"""Moved to `truegreen.config.globs`."""

from truegreen.config.globs import literal, matcher, matching, may_match_below, unmatched

__all__ = ["literal", "matcher", "matching", "may_match_below", "unmatched"]
