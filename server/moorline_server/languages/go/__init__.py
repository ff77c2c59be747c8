"""What is true at a cursor in Go."""
