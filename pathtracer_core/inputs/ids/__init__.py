"""Gene IDs and probe IDs to current symbols."""
