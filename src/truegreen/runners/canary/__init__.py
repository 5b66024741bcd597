"""Runs the probes' self-test: a canary project whose tests use files in every known way."""
