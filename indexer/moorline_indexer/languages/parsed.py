"""The syntax tree of one version of a file, and nodes that know which file they are in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar, cast

from tree_sitter import Node, Tree

from moorline_indexer.syntax.components import script_language
from moorline_indexer.syntax.languages import Language
from moorline_indexer.syntax.parsing import Reparser, UnparsableError, character_column, parse, text_of

_Key = TypeVar("_Key")
_Result = TypeVar("_Result")


@dataclass(eq=False, repr=False)
class ParsedFile:
    """One version of a file. It is parsed only when its tree is asked for."""

    path: str
    text: str
    language: Language
    outer: TreePoint | None = None  # for a fragment, which is read as if it stood there
    reparser: Reparser | None = None  # for a file that is being edited
    _remembered: dict[Hashable, object] = field(default_factory=dict)

    @cached_property
    def source(self) -> bytes:
        return self.text.encode()

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def script_language(self) -> Language:
        """The language of a piece of its code, which differs from its own in a component."""
        return script_language(self.text, self.language)

    @cached_property
    def tree(self) -> Tree:
        try:
            return self.reparser.parse(self.text) if self.reparser else parse(self.text, self.language)
        except UnparsableError:
            return parse("", self.language)

    def remembered(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """The result of `work`, which must read no other file. It is kept for as long as this version is."""
        remembered = self._remembered
        if key not in remembered:
            remembered[key] = work()
        return cast("_Result", remembered[key])

    def forget(self) -> None:
        """Drop those results. They refer back to the file, and would keep it until a full collection."""
        self._remembered = {}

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
        if not self.language.grammar or not 0 < line <= len(self.lines):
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
    def line_before(self) -> str:
        line, column = self.position
        return self.file.lines[line - 1][:column]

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

    def walk(self, enters: Callable[[Syntax], bool]) -> Iterator[Syntax]:
        """Its children in order, each followed by its own if `enters` says so. No depth overflows the stack."""
        waiting = self.children[::-1]
        while waiting:
            yield (node := waiting.pop())
            if enters(node):
                waiting += reversed(node.children)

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
        return self.file.remembered((function, self.node), lambda: function(self))


@dataclass(frozen=True)
class TreePoint:
    """A point in a file, with the innermost node around it."""

    inside: Syntax
    offset: int


def grouped(pairs: Iterable[tuple[_Key, _Result]]) -> dict[_Key, list[_Result]]:
    """A table of what was found, such as declarations, by the name or other key that each is paired with."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _is_name(node: Node) -> bool:
    """Ruby calls a capitalised name a constant, PHP any name a name, and the shell a word."""
    is_name = "identifier" in node.type or node.type in ("constant", "name", "word", "variable_name")
    return is_name and not node.named_child_count
