"""Folders and locks for everything that is kept between runs."""
