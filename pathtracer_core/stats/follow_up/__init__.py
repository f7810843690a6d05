"""A survival endpoint, read from its two columns and checked against the rest of the table."""
