"""What the repeat rule works with: a change within a line, its examples, and the places that it fits."""
