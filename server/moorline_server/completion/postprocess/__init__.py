"""Make a model's text fit its place. Every filter is a pure function, and `filters.FILTERS` is their order."""
