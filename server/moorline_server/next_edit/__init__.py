"""Next edits: rules that carry on what the user has just done. They use no model, and start no thread."""
