"""One survival comparison in full: Kaplan-Meier curves, log-rank test and Cox model."""
