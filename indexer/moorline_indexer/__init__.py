"""What the workspace contains. Private: knows nothing of LSP or of generating text."""
