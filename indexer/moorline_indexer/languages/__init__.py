"""Exact resolution of names, from the catalog with unsaved buffers on top. Imports no user code."""
