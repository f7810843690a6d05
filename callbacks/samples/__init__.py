"""One sample's profile."""
