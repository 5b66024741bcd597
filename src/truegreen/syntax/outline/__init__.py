"""What a file calls, names and spells, with its own scopes and aliases already followed."""
