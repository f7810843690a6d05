"""One pathway."""
