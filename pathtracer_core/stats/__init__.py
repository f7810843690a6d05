"""Outcome models, survival, clustering and multiple testing."""
