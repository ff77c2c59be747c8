"""Parse with tree-sitter, inside the limits that keep it from crashing or stalling."""

import re
import time
from bisect import bisect_left
from functools import partial

from tree_sitter import Node, Parser, Tree

from moorline_indexer.syntax.components import code_of
from moorline_indexer.syntax.languages import Language, grammar_of, load_from_folder

# The Python grammar's scanner crashes at 511 levels; Python itself refuses more than 100.
MAX_INDENT_LEVELS = 200
# Ordinary files of the largest size that is read parse in under a second.
MAX_PARSE_SECONDS = 5.0
# The parser is fed in pieces, so that the deadline is also looked at while it only scans.
_READ_SIZE = 65_536
_DEEP_INDENT = re.compile(rb"\n[ \t\f]*\t[ \t\f]*|\n[ \f]{%d,}" % (MAX_INDENT_LEVELS // 2))


class UnparsableError(Exception):
    """The message is the reason, worded to follow the file's name."""


def parse(text: str, language: Language, *, being_edited: bool = False) -> Tree:
    """A tree whose nodes stand at the lines and columns of `text`, even where that is broken code."""
    return Reparser(language).parse(text, being_edited=being_edited)


class Reparser:
    """Parses one file as it is edited, for one thread.

    Where broken code can be repaired, each parse reuses what has not changed. Elsewhere it starts afresh, since the
    parser's recovery from an error depends on the earlier tree.
    """

    def __init__(self, language: Language) -> None:
        self._language = language
        self._last: dict[bool, tuple[bytes, Tree]] = {}  # by whether the text was repaired
        self._had_dangling_dot = False

    def parse(self, text: str, *, being_edited: bool = True) -> Tree:
        source = _code_in_bytes(text, self._language) if self._language.template else text.encode()
        if not self._language.has_repair:
            return _parse_within_limits(source, self._language)
        tree, changed = self._parse(source, is_repaired=False)
        # A line that ends in a dot joins the next one without an error, so an edited file is looked at for those.
        start, end = (0, len(source)) if self._had_dangling_dot else (max(0, changed.start - 1), changed.stop + 1)
        dots = (dot.start() for dot in re.compile(rb"\.\n").finditer(source if being_edited else b"", start, end))
        nodes = (tree.root_node.descendant_for_byte_range(at, at + 1) for at in dots)
        self._had_dangling_dot = any(node and node.type == "." for node in nodes)
        repair = load_from_folder(self._language, "repair:repair")
        if (tree.root_node.has_error or self._had_dangling_dot) and (repaired := repair(text)) != text:
            second, _ = self._parse(repaired.encode(), is_repaired=True)
            if tree.root_node.has_error or not second.root_node.has_error:
                return second
        return tree

    def _parse(self, source: bytes, *, is_repaired: bool) -> tuple[Tree, range]:
        """The tree, and the bytes that are new in it."""
        earlier = None
        changed = range(len(source))
        if last := self._last.get(is_repaired) or self._last.get(False):
            old = last[0]
            earlier = last[1].copy()
            start = _shared_start(old, source)
            kept = _shared_start(old[start:][::-1], source[start:][::-1])
            old_end = len(old) - kept
            changed = range(start, len(source) - kept)
            points = _point(old, start), _point(old, old_end), _point(source, changed.stop)
            earlier.edit(start, old_end, changed.stop, *points)
        tree = _parse_within_limits(source, self._language, earlier)
        self._last[is_repaired] = source, tree
        return tree, changed


def is_well_formed(text: str, language: Language) -> bool:
    try:
        return not _parse_within_limits(text.encode(), language).root_node.has_error
    except UnparsableError:
        return False


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node is not None else ""


def character_column(line: str, byte_column: int) -> int:
    return byte_column if line.isascii() else len(line.encode()[:byte_column].decode(errors="ignore"))


def last_row(node: Node) -> int:
    row, column = node.end_point
    return row - 1 if column == 0 and row > node.start_point[0] else row


def _code_in_bytes(component: str, language: Language) -> bytes:
    """A tree counts bytes, so a character that is blanked becomes as many spaces as it had bytes."""
    code = code_of(component, language)
    if component.isascii():
        return code.encode()
    return b"".join(new.encode().ljust(len(old.encode())) for old, new in zip(component, code, strict=True))


def _shared_start(one: bytes, other: bytes) -> int:
    """How many bytes the two have in common at their start."""
    sizes = range(1, min(len(one), len(other)) + 1)
    return bisect_left(sizes, True, key=lambda size: not one.startswith(memoryview(other)[:size]))


def _point(source: bytes, offset: int) -> tuple[int, int]:
    return source.count(b"\n", 0, offset), offset - source.rfind(b"\n", 0, offset) - 1


def _parse_within_limits(source: bytes, language: Language, earlier: Tree | None = None) -> Tree:
    may_be_deep = b"\t" in source or b"\f" in source or b" " * (MAX_INDENT_LEVELS // 2) in source
    if may_be_deep and len(set(_DEEP_INDENT.findall(source))) > MAX_INDENT_LEVELS // 2:
        raise UnparsableError(f"has more than {MAX_INDENT_LEVELS} levels of indentation")
    parser = Parser(grammar_of(language))
    deadline = time.thread_time() + MAX_PARSE_SECONDS

    def read(offset: int, _point: object) -> bytes:
        return source[offset : offset + _READ_SIZE] if time.thread_time() < deadline else b""

    def is_late(*_progress: object) -> bool:
        return time.thread_time() >= deadline

    try:
        parse_anew = partial(parser.parse, read, progress_callback=is_late)
        tree = parse_anew(earlier) if earlier else parse_anew()
    except ValueError:
        tree = None
    if tree is None or is_late():
        raise UnparsableError(f"takes more than {MAX_PARSE_SECONDS:g} s to parse")
    # Parsing again reuses the whole tree, and ties it to the bytes, which makes `Node.text` cheap.
    return parser.parse(source, tree)
