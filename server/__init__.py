"""The Flask side of the dashboard."""
