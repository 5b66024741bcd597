"""Resolution for Python."""
