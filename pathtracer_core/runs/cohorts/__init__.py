"""Other cohorts on a run: aligned with it, tested, and kept with it."""
