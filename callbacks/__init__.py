"""What each page computes: read the view, call the core, return a figure."""
