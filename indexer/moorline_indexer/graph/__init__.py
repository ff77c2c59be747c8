"""Definitions, callers, importers and existence, resolved when they are asked for."""
