"""The places where a module spells a name, and a verdict on each."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from tree_sitter import Node

from moorline_indexer.languages.python.scopes import Module
from moorline_indexer.syntax.parsing import character_column, text_of
from moorline_indexer.words import whole_name
from moorline_server.languages.interface import Reference, SiteState
from moorline_server.languages.trees import outwards


class Verdict(NamedTuple):
    """On a place that may be the definition's. One that is proved to be something else has None instead."""

    state: SiteState = SiteState.SURE
    reason: str = ""
    lead: str = ""
    trail: str = ""


SURE = Verdict()


def unsure(reason: str) -> Verdict:
    return Verdict(SiteState.UNSURE, reason)


def manual(reason: str) -> Verdict:
    return Verdict(SiteState.MANUAL, reason)


def either(verdicts: Iterable[Verdict | None], reason: str) -> Verdict | None:
    """For a place that may be any of several things. `reason` is for when only some of them are ours."""
    found = list(verdicts)
    doubted = next((it for it in found if it and it != SURE), None)
    return doubted or (None if SURE not in found else unsure(reason) if None in found else SURE)


@dataclass(frozen=True)
class Word:
    """A name at one place, with the smallest node that holds it: an identifier, a string's content or a comment."""

    module: Module
    node: Node
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.module.text[self.start : self.end]

    @property
    def parent(self) -> Node:
        return self.node.parent or self.node

    @property
    def receiver(self) -> Node | None:
        """What stands before its dot, in an expression or in a pattern."""
        return self.parent.child_by_field_name("object") if is_field(self.node, "attribute", "attribute") else None

    @property
    def call_with_keyword(self) -> Node | None:
        """The call in which it is an argument's keyword."""
        listed = self.parent.parent if is_field(self.node, "keyword_argument", "name") else None
        return listed.parent if listed and listed.parent and listed.parent.type == "call" else None

    @property
    def string(self) -> Node | None:
        return self.parent if self.node.type == "string_content" else None

    @property
    def is_whole_string(self) -> bool:
        return self.string is not None and text_of(self.node) == self.text

    @property
    def is_in_docstring(self) -> bool:
        statement = self.string and self.string.parent
        return statement is not None and statement.type == "expression_statement"

    def is_listed_in(self, *names: str) -> bool:
        """Whether it is a whole string in a statement about one of these variables, such as `__all__`."""
        statements = (it for it in outwards(self.node) if it.type == "expression_statement")
        return self.is_whole_string and text_of(next(statements, None)).startswith(names)

    def reference(self, verdict: Verdict) -> Reference:
        is_broken = self.module.scope.node.has_error and any(it.is_error for it in outwards(self.node))
        if is_broken and verdict.state is SiteState.SURE:
            verdict = verdict._replace(state=SiteState.UNSURE, reason="The code around it does not parse.")
        return Reference(self.start, self.end, *verdict)


def words_in(module: Module, name: str) -> Iterator[Word]:
    return (word_at(module, *match.span()) for match in whole_name(name).finditer(module.text))


def word_at(module: Module, start: int, end: int) -> Word:
    """By row and column, since those hold in the tree of broken code, and offsets do not."""
    row = bisect_right(starts := _line_starts(module), start) - 1
    column = len(module.text[starts[row] : start].encode())
    root = module.scope.node
    return Word(module, root.named_descendant_for_point_range((row, column), (row, column + 1)) or root, start, end)


def span_of(module: Module, node: Node) -> tuple[int, int]:
    starts = _line_starts(module)
    points = ((min(row, len(module.lines) - 1), column) for row, column in (node.start_point, node.end_point))
    start, end = (starts[row] + character_column(module.lines[row], column) for row, column in points)
    return start, end


def is_field(node: Node, parent_type: str, field: str) -> bool:
    parent = node.parent
    return parent is not None and parent.type == parent_type and parent.child_by_field_name(field) == node


def arguments_of(call: Node) -> list[Node]:
    listed = call.child_by_field_name("arguments")
    if listed is None or listed.type != "argument_list":
        return [listed] if listed else []
    return [it for it in listed.named_children if it.type != "comment"]


def last_name_of(node: Node | None) -> str:
    """Of a name, or of a dotted one."""
    return text_of(node and (node.child_by_field_name("attribute") or node))


def _line_starts(module: Module) -> list[int]:
    return module.file.remembered("line starts", lambda: [0, *accumulate(len(it) + 1 for it in module.lines)])
