"""What `detect` knows about each ecosystem."""
