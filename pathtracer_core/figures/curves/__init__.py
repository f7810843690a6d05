"""Principal curves and their shapes."""
