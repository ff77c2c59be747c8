"""The SQLite catalog, the Chroma collection and the embedder."""
