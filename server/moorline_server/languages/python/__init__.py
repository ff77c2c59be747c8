"""The semantics of Python, over the indexer's resolver."""
