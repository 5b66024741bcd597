"""Whether a pass that was earned on another tree holds on this one. docs/ledger.md argues for each rule."""
