"""What one editor window or command holds: its projects, its model and its threads. Knows nothing of LSP."""
