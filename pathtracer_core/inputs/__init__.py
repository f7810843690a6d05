"""Files in, one Cohort out."""
