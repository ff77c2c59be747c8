"""All that knows a language: its names, imports, call sites and references. Each has a folder: see `interface.py`."""
