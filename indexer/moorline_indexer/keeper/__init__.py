"""The one process that keeps the store in step with the disk, and its client."""
