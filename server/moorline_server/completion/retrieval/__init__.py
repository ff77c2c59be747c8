"""Find code that may help at the cursor: one file for each source, then `rank`, then `pack`."""
