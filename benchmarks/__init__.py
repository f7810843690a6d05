"""Timings, as ratios. Run each with `python -m benchmarks.NAME`."""
