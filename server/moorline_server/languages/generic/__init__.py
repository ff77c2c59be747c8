"""Languages that have no resolver of their own."""
