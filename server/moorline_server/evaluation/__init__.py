"""Measure completions on hidden lines of the user's own code."""
