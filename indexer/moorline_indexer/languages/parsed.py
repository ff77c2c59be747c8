"""Syntax trees of files in languages other than Python, and nodes that know which file they are in."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeVar, cast

from cachetools import LRUCache
from tree_sitter import Node

from moorline_indexer.languages.sources import Sources
from moorline_indexer.syntax.languages import Language, language_of
from moorline_indexer.syntax.parsing import UnparsableError, character_column, parse, text_of

_Result = TypeVar("_Result")
# A syntax tree takes about twenty times its text, so this keeps the cache near 80 MB.
_MAX_CACHED_CHARACTERS = 4_000_000


class ParsedFile:
    """One version of a file. With `outer`, it is a fragment that is read as if it stood at that place."""

    def __init__(self, path: str, text: str, language: Language, outer: Place | None = None) -> None:
        self.path = path
        self.text = text
        self.language = language
        self.outer = outer
        self.source = text.encode()
        self.lines = text.split("\n")
        try:
            self.tree = parse(text, language)
        except UnparsableError:
            self.tree = parse("", language)
        self._derived = cache(lambda function, node: function(Syntax(self, node)))

    @property
    def root(self) -> Syntax:
        return Syntax(self, self.tree.root_node)

    def node_at(self, offset: int) -> Syntax:
        """The smallest node that holds this byte."""
        root = self.tree.root_node
        return Syntax(self, root.descendant_for_byte_range(offset, offset + 1) or root)

    def offset_of(self, row: int, column: int) -> int:
        """In bytes, for a row from 0 and a column in characters."""
        above = "\n".join([*self.lines[:row], ""])
        return len((above + "".join(self.lines[row : row + 1])[:column]).encode())

    def name_at(self, line: int, column: int) -> Syntax | None:
        """The name at or just before a place. `line` counts from 1 and `column` from 0."""
        if not 0 < line <= len(self.lines):
            return None
        offset = len(self.lines[line - 1][:column].encode())
        root = self.tree.root_node
        spans = (((line - 1, start), (line - 1, start + 1)) for start in (offset, offset - 1) if start >= 0)
        nodes = (root.named_descendant_for_point_range(*span) for span in spans)
        return next((Syntax(self, node) for node in nodes if node and _is_name(node)), None)


@dataclass(frozen=True, slots=True)
class Syntax:
    """A node of a file's tree. Comments are not among its children."""

    file: ParsedFile
    node: Node

    @property
    def type(self) -> str:
        """A file that is broken throughout is still a `program`, where the parser calls all of it an error."""
        return "program" if self.node.is_error and not self.node.parent else self.node.type

    @property
    def text(self) -> str:
        return text_of(self.node)

    @property
    def start(self) -> int:
        return self.node.start_byte

    @property
    def end(self) -> int:
        return self.node.end_byte

    @property
    def position(self) -> tuple[int, int]:
        """The line from 1, and the column in characters from 0."""
        row, byte_column = self.node.start_point
        return row + 1, character_column(self.file.lines[row], byte_column)

    @property
    def parent(self) -> Syntax:
        """The root is its own parent."""
        return Syntax(self.file, self.node.parent or self.node)

    @property
    def children(self) -> list[Syntax]:
        return [Syntax(self.file, child) for child in self.node.named_children if child.type != "comment"]

    @property
    def first(self) -> Syntax | None:
        return next(iter(self.children), None)

    def field(self, *names: str) -> Syntax | None:
        """The child in the first of these fields that the node has."""
        return next((Syntax(self.file, it) for name in names if (it := self.node.child_by_field_name(name))), None)

    def fields(self, name: str) -> list[Syntax]:
        return [Syntax(self.file, child) for child in self.node.children_by_field_name(name) if child.is_named]

    def text_in(self, *names: str) -> str:
        return found.text if (found := self.field(*names)) else ""

    def children_in(self, name: str) -> list[Syntax]:
        return found.children if (found := self.field(name)) else []

    def child(self, *types: str) -> Syntax | None:
        """The first child of one of these types, which may be keywords."""
        return next((Syntax(self.file, child) for child in self.node.children if child.type in types), None)

    def holds(self, other: Syntax) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Syntax]:
        """From the node itself outwards. A fragment's go on at the place where it stands."""
        path = []
        node = cast("Node | None", self.file.root.node)
        while node and node != self.node:
            path.append(node)
            node = node.child_with_descendant(self.node)
        yield self
        yield from (Syntax(self.file, node) for node in reversed(path))
        if self.file.outer:
            yield from self.file.outer.inside.ancestors()

    def derived(self, function: Callable[[Syntax], _Result]) -> _Result:
        """`function` of this node, worked out once for each version of the file. It must read no other file."""
        return cast("_Result", self.file._derived(function, self.node))


@dataclass(frozen=True)
class Place:
    """A point in a file, with the innermost node around it."""

    inside: Syntax
    offset: int


TreePoint = Place


class ParsedFiles:
    """The trees of one thread's sources. Each is kept until its file changes."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._files = LRUCache[str, tuple[object, ParsedFile]](_MAX_CACHED_CHARACTERS, _weight)

    def get(self, path: str) -> ParsedFile:
        version = self.sources.version_of(path)
        if (known := self._files.get(path)) is None or known[0] != version:
            text = self.sources.text_of(path)
            known = self._files[path] = version, ParsedFile(path, text, language_of(path, text))
        return known[1]


def _weight(entry: tuple[object, ParsedFile]) -> int:
    return min(len(entry[1].text) + 1, _MAX_CACHED_CHARACTERS)


def _is_name(node: Node) -> bool:
    """Ruby calls a capitalised name a constant, PHP any name a name, and the shell a word."""
    is_name = "identifier" in node.type or node.type in ("constant", "name", "word", "variable_name")
    return is_name and not node.named_child_count
