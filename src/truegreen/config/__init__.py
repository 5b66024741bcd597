"""The policy: `truegreen.toml`, parsed strictly."""
