"""The symbols, imports and chunks of unsaved text."""

from moorline_indexer.graph.symbols import analyse_buffer

__all__ = ["analyse_buffer"]
