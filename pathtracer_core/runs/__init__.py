"""A run: how it is computed, stored, queued and kept."""
