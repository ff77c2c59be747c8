"""Learn a model, and how its user types, on the user's machine. Only numbers are kept."""
