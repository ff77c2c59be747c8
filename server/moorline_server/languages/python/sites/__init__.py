"""The sites of a rename or of a new signature in Python, each with how sure it is."""
