"""A result over all pathways as a treemap or a network."""
