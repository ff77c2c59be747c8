"""A function's parameters and a call's arguments, read by the names that most grammars give their nodes."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from tree_sitter import Node

from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import IDENTIFIER
from moorline_server.analysis.edits import line_around
from moorline_server.languages.interface import Argument, CallSite, Effect, FunctionHeader, Parameter
from moorline_server.languages.trees import nodes_at, offset_of, outwards

_NOT_PARAMETERS = ("positional_separator", "keyword_separator", "self_parameter", "receiver_parameter")
# `Base.method(self, ...)` passes what a call through an object does not.
_THROUGH_A_CLASS = re.compile(r"(?<![\w.])_*[A-Z]\w*\.\Z")


def called_by(function: Node, constructor: str = "") -> Node | None:
    """The name by which a function is called: its own, or its class's if its own is `constructor`."""
    name = function.child_by_field_name("name") or function.child_by_field_name("declarator")
    if name and text_of(name) == constructor:
        classes = (it.child_by_field_name("name") for it in outwards(function.parent) if it.type.startswith("class"))
        return next(filter(None, classes), None)
    return name if name and "identifier" in name.type else None


def function_at(
    path: str, text: str, offset: int, name_of: Callable[[Node], Node | None] = called_by
) -> FunctionHeader | None:
    """Most edits are not among parameters, and the lexer can tell that without a parse."""
    brackets = "".join(text[it] for it in lex(text[:offset], language_of(path)).brackets)
    function = function_around(path, text, offset) if brackets.rfind("(") > brackets.rfind("{") else None
    return header_of(text, function, name_of(function)) if function else None


def function_around(path: str, text: str, offset: int) -> Node | None:
    """The function whose list of parameters holds the offset."""
    nodes = nodes_at(path, text, offset)
    return next((it.parent for it in nodes if it.parent and it == it.parent.child_by_field_name("parameters")), None)


def header_of(text: str, function: Node, name: Node | None, skipped: int = 0) -> FunctionHeader | None:
    """None if its parameters are broken. Callers do not pass the first `skipped` of them."""
    listed = function.child_by_field_name("parameters")
    if name is None or listed is None or listed.has_error:
        return None
    gathering = [sign for sign in map(text_of, _items(listed)) if _gathers(sign)]
    return FunctionHeader(
        text_of(name),
        start=offset_of(text, name.start_byte),
        opening=offset_of(text, listed.start_byte),
        parameters=tuple(it for it in _parameters(_items(listed)[skipped:]) if it.name not in ("this", "self")),
        takes_any_keyword=any(it.startswith("**") for it in gathering),
        takes_any_count=any(it != "*" and not it.startswith("**") for it in gathering),
    )


def call_at(path: str, text: str, offset: int) -> CallSite | None:
    """None if it spreads a list or a mapping, which hides what it passes."""
    nodes = list(islice(nodes_at(path, text, offset), 3))
    for node in () if _THROUGH_A_CLASS.search(text[line_around(text, offset)[0] : offset]) else nodes[1:]:
        if (listed := node.child_by_field_name("arguments")) and nodes[0].end_byte <= listed.start_byte:
            between = text.encode()[nodes[0].end_byte : listed.start_byte]
            is_plain = "argument" in listed.type and not listed.has_error and between[:1] in (b"", b"<")
            if not is_plain or any("splat" in it.type or _has_dots(text_of(it)) for it in _items(listed)):
                return None
            arguments = tuple(_argument(text, it) for it in _items(listed))
            return CallSite(offset_of(text, listed.start_byte) + 1, offset_of(text, listed.end_byte) - 1, arguments)
    return None


def _items(listed: Node) -> list[Node]:
    return [it for it in listed.named_children if "comment" not in it.type]


def _parameters(written: list[Node]) -> Iterator[Parameter]:
    is_positional = True
    for node in written:
        if _gathers(text_of(node)):
            is_positional = False
        elif node.type not in _NOT_PARAMETERS:
            parts = [it for field in ("name", "pattern", "declarator") for it in node.children_by_field_name(field)]
            is_required = "optional" not in node.type and all(it.type != "=" for it in node.children)
            for part in map(text_of, parts or [node]):
                name = IDENTIFIER.match(part.lstrip("*&"))
                yield Parameter(name[0] if name else part, is_required, is_positional)


def _gathers(parameter: str) -> bool:
    return parameter.startswith("*") or _has_dots(parameter)


def _has_dots(written: str) -> bool:
    """Before the name or after it, but not in a type or a value."""
    return "..." in re.split("[:={]", written, maxsplit=1)[0]


def _argument(text: str, node: Node) -> Argument:
    keyword = node.child_by_field_name("name") if node.type == "keyword_argument" else None
    effect = Effect.ACTS if "(" in text_of(node) else Effect.READS
    return Argument(offset_of(text, node.start_byte), offset_of(text, node.end_byte), text_of(keyword), effect)
