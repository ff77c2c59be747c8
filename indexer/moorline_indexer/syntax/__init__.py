"""Languages, definitions, imports and chunks. Never reads the disk or runs the code it is given."""
