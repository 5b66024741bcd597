"""What a project may switch on beside its gates. No feature imports another."""
