"""Groups compared by linear models, for all pathways or genes at once."""
