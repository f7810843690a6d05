"""What the pages' callbacks share."""
