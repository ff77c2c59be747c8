"""What is true at a cursor, worked out with no model: its context in the text, and the semantics of its language."""
