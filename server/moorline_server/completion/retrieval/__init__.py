"""Find code that may help at the cursor, and rank its lines. Knows no model."""
