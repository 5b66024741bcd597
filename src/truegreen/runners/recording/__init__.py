"""Turns the journals that probes write into what each test file used."""
