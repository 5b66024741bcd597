"""Gives the packages of a workspace their gates, in as few tables as they allow."""
