"""Annotations that are written as `# type:` comments, as in code that once ran on Python 2."""

import re

from tree_sitter import Node

from moorline_indexer.languages.python.parsing import parse_expression
from moorline_indexer.syntax.parsing import text_of

_SIGNATURE = re.compile(r"# *type: *\((.*)\) *->([^#]*)")
_VARIABLE = re.compile(r"# *type:(?! *ignore)([^#]*)")


def commented_signature(function: Node) -> tuple[list[Node], Node | None]:
    """The types of a function's parameters, which may leave out `self`, and the type that it returns."""
    comments = (_SIGNATURE.match(text_of(child)) for child in function.children if child.type == "comment")
    if (found := next(filter(None, comments), None)) is None:
        return [], None
    listed = parse_expression(f"[{found[1]}]") if found[1].strip() != "..." else None
    return listed.named_children if listed else [], parse_expression(found[2])


def commented_type(comment: Node) -> Node | None:
    found = _VARIABLE.match(text_of(comment))
    return parse_expression(found[1]) if found else None
