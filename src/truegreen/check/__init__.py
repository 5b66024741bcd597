"""Composes a whole check from the layers below."""
