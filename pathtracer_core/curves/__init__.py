"""The principal-curve kernel."""
