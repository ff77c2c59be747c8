"""What the resolver of every language answers."""

from moorline_indexer.languages.python.resolver import Location

__all__ = ["Location"]
