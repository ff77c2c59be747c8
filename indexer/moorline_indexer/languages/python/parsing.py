"""Read Python's expressions and import statements."""

from moorline_indexer.syntax.imports import read_imports
from moorline_indexer.syntax.parsing import parse_expression

__all__ = ["parse_expression", "read_imports"]
