"""The shapes of the curves."""
