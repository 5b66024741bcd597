"""Divides a check among machines (`--shard`, `--plan`), and joins their runs (`merge`)."""
