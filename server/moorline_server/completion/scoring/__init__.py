"""How likely each next token is, and how much of a draft is worth showing. Never runs the model."""
