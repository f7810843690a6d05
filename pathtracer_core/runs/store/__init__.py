"""What `runs.storage` builds on: safe writing, checksums, packed models and earlier formats."""
