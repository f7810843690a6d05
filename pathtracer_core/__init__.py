"""Per-sample pathway analysis."""
