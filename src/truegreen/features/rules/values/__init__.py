"""Rules about the values that files hold."""
