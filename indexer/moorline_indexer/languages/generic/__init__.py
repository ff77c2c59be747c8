"""Definitions in languages that have no resolver of their own."""
