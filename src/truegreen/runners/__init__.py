"""An adapter for each test runner."""
