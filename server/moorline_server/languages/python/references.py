"""The references that Python adds to those of any language: keywords, overrides, `__all__` and quoted annotations."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from tree_sitter import Node

from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.python.resolver import PythonResolver
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import whole_name
from moorline_server.analysis.edits import line_around, position_of, start_of_row
from moorline_server.languages.generic import references as generic
from moorline_server.languages.interface import Check, Definition, Reach, Reference
from moorline_server.languages.trees import node_at, nodes_at, offset_of, outwards

_EXPORT_LIST = re.compile(r"^__all__\b[^\[(\n]*(?:\[[^\]]*\]\s*=\s*)?[\[(][^\])]*", re.MULTILINE)
# What stands before a string in an annotation, if that string is a value and names no type.
_HOLDS_VALUES = re.compile(r"\b(?:Literal|Annotated)\[")


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    if (found := generic.definition_at(resolver, path, offset)) and found.reach is Reach.FILE:
        part = generic.part_of_function_at(path, resolver.sources.text_of(path), offset)
        if part and (function := part.parent) and part == function.child_by_field_name("parameters"):
            return replace(found, reach=Reach.KEYWORD)
    return found


def references_in(resolver: Resolver, definition: Definition, new: str, path: str, check: Check) -> list[Reference]:
    offsets = generic.references_in(resolver, definition, new, path, check, partial(_overridden, resolver))
    if quoted := list(_quoted(path, resolver.sources.text_of(path), definition.name)):
        in_the_module = resolver.get(PythonResolver).member_definitions(Location(path, 1, 0, ""), definition.name)
        if definition.targets & generic.first_definitions(resolver, in_the_module):
            return offsets + [Reference(it, it + len(definition.name)) for it in quoted]
    return offsets


def class_of(function: Node) -> Node | None:
    """The class whose method a function is."""
    scopes = (it for it in outwards(function.parent) if it.type in ("class_definition", "function_definition"))
    return owner if (owner := next(scopes, None)) and owner.type == "class_definition" else None


def _overridden(resolver: Resolver, methods: frozenset[Location]) -> set[Location]:
    """The methods of base classes, however far up, that these methods override."""
    members = resolver.get(PythonResolver).member_definitions
    found = set[Location]()
    waiting = [it for it in methods if it.name and language_of(it.path) is PYTHON]
    while waiting:
        method = waiting.pop()
        bases = _bases_around(resolver, method)
        inherited = {it for base in bases for it in members(base, method.name)} - found
        found |= inherited
        waiting += inherited
    return found


def _bases_around(resolver: Resolver, method: Location) -> Iterator[Location]:
    """The definitions of a class's bases, if this is the name of one of its methods."""
    text = resolver.sources.text_of(method.path)
    offset = start_of_row(text, method.line - 1) + method.column
    name = node_at(method.path, text, offset) if text.endswith("def ", 0, offset) else None
    owner = name and name.parent and class_of(name.parent)
    listed = owner and owner.child_by_field_name("superclasses")
    for base in listed.named_children if listed else ():
        if base.type != "keyword_argument":
            row, column = position_of(text, offset_of(text, (base.child_by_field_name("value") or base).end_byte) - 1)
            yield from Graph(resolver).definitions(method.path, row + 1, column)


def _quoted(path: str, text: str, name: str) -> Iterator[int]:
    """Where a string stands for a name of its module: in `__all__`, or in a quoted annotation."""
    code = lex(text, PYTHON).code
    exports = [range(*it.span()) for it in _EXPORT_LIST.finditer(text)]
    for start, end in (it.span() for it in whole_name(name).finditer(text) if code[it.start()] != name[0]):
        if any(start in listed for listed in exports):
            is_name = text[start - 1] in "\"'" and text.startswith(('"', "'"), end)
        else:
            types = [it.type for it in nodes_at(path, text, start)]
            before = text[line_around(text, start)[0] : start]
            is_name = types[:1] == ["string_content"] and "type" in types
            is_name = is_name and not before.endswith(".") and not _HOLDS_VALUES.search(before)
        if is_name:
            yield start
