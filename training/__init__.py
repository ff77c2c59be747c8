"""Fit the weights that ship with Moorline. `python -m training --help` says how."""
