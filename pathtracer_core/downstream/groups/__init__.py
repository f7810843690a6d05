"""Which pathways differ between any groups of a run's samples."""
