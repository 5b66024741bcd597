"""`[workspace]`: tables that each stand for a gate in many packages, and how they are expanded."""
