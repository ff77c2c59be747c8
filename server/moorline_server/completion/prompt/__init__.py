"""Turn a cursor context and its snippets into tokens, so that each key typed only appends to them."""
