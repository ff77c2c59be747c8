"""Look into the syntax tree of any text that has a grammar, by offsets in characters."""

import re
from collections.abc import Iterator
from textwrap import dedent

from tree_sitter import Node

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.components import script_language
from moorline_indexer.syntax.languages import language_of, parsed_language_of
from moorline_indexer.syntax.parsing import UnparsableError, is_well_formed, last_row, parse

_STATEMENT = re.compile(r"(?:statement|(?:function|class)_definition|declaration)$")  # in any grammar's node types


def node_at(path: str, text: str, offset: int) -> Node | None:
    """The smallest named node that holds the character at `offset`. None where there is no grammar."""
    start = len(text[:offset].encode())
    root = _tree(path, text)
    return root and root.named_descendant_for_byte_range(start, start + 1)


def nodes_at(path: str, text: str, offset: int) -> Iterator[Node]:
    """That node, and each that holds it, innermost first."""
    return outwards(node_at(path, text, offset))


def outwards(node: Node | None) -> Iterator[Node]:
    """The node, and then its ancestors."""
    while node:
        yield node
        node = node.parent


def offset_of(text: str, byte: int) -> int:
    return byte if text.isascii() else len(text.encode()[:byte].decode())


def breaks_its_statement(path: str, text: str, offset: int, new_line: str) -> bool:
    """Whether the statement at `offset` parses, and would not with that line replaced. Only the statement is parsed."""
    if not (nodes := list(nodes_at(path, text, offset))):
        return False
    row = text.count("\n", 0, offset)
    statement = next((it for it in nodes[:-1] if _STATEMENT.search(it.type)), None)
    first = min(row, statement.start_point.row) if statement else row
    last = max(row, last_row(statement)) if statement else row
    lines = text.split("\n", last + 1)[first : last + 1]
    changed = [*lines[: row - first], new_line, *lines[row - first + 1 :]]
    language = script_language(text, language_of(path))
    before, after = (is_well_formed(dedent("\n".join(it)) + "\n", language) for it in (lines, changed))
    return before and not after


@memoised(6_000_000, growth=20)  # a few versions of a long file
def _tree(path: str, text: str) -> Node | None:
    try:
        return parse(text, language).root_node if (language := parsed_language_of(path)) else None
    except UnparsableError:
        return None
