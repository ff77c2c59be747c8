"""Parse with tree-sitter, inside the limits that keep it from crashing or stalling."""

import re
import time

from tree_sitter import Node, Parser, Tree

from moorline_indexer.syntax.languages import PYTHON, Language, grammar_of
from moorline_indexer.syntax.repair import repair

# The Python grammar's scanner crashes at 511 levels; Python itself refuses more than 100.
MAX_INDENT_LEVELS = 200
# Ordinary files of the largest size that is read parse in under a second.
MAX_PARSE_SECONDS = 5.0
_MAX_EXPRESSION_CHARACTERS = 2_000
_READ_SIZE = 65_536
_DEEP_INDENT = re.compile(rb"\n[ \t\f]*\t[ \t\f]*|\n[ \f]{%d,}" % (MAX_INDENT_LEVELS // 2))


class UnparsableError(Exception):
    """The message is the reason, worded to follow the file's name."""


def parse(text: str, language: Language, *, being_edited: bool = False) -> Tree:
    """A tree whose nodes stand at the lines and columns of `text`, even where that is broken code."""
    tree = _parse_within_limits(source := text.encode(), language)
    # A line that ends in a dot joins the next one without an error, so an edited file is looked at for those.
    dots = (dot.start() for dot in re.finditer(rb"\.\n", source if being_edited else b""))
    dangles = any((it := tree.root_node.descendant_for_byte_range(at, at + 1)) and it.type == "." for at in dots)
    if language is PYTHON and (tree.root_node.has_error or dangles) and (repaired := repair(text)) != text:
        second = _parse_within_limits(repaired.encode(), language)
        if tree.root_node.has_error or not second.root_node.has_error:
            return second
    return tree


def parse_expression(text: str) -> Node | None:
    """The Python expression that `text` is, if it is one."""
    root = Parser(grammar_of(PYTHON)).parse(f"({text[:_MAX_EXPRESSION_CHARACTERS]}\n)".encode()).root_node
    if root.has_error or root.named_child_count != 1:
        return None
    wrapper = root.named_children[0].named_children[0]
    return wrapper.named_children[0] if wrapper.type == "parenthesized_expression" else None


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node is not None and node.text else ""


def character_column(line: str, byte_column: int) -> int:
    return byte_column if line.isascii() else len(line.encode()[:byte_column].decode(errors="ignore"))


def last_row(node: Node) -> int:
    row, column = node.end_point
    return row - 1 if column == 0 and row > node.start_point[0] else row


def _parse_within_limits(source: bytes, language: Language) -> Tree:
    if len(set(_DEEP_INDENT.findall(source))) > MAX_INDENT_LEVELS // 2:
        raise UnparsableError(f"has more than {MAX_INDENT_LEVELS} levels of indentation")
    parser = Parser(grammar_of(language))
    deadline = time.thread_time() + MAX_PARSE_SECONDS

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _READ_SIZE] if time.thread_time() < deadline else b""

    def is_late(*_progress: object) -> bool:
        return time.thread_time() >= deadline

    try:
        tree = parser.parse(read, progress_callback=is_late)
    except ValueError:
        tree = None
    if tree is None or is_late():
        raise UnparsableError(f"takes more than {MAX_PARSE_SECONDS:g} s to parse")
    # Parsing again reuses the whole tree, and ties it to the bytes, which makes `Node.text` cheap.
    return parser.parse(source, tree)
