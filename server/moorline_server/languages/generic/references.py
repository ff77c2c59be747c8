"""Tell a definition from a use, and find its references in one file. A namesake or a guess is never among them."""

import re
from collections.abc import Callable, Iterable
from itertools import islice

from tree_sitter import Node

from moorline_indexer.graph.links import Graph
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import whole_name
from moorline_server.analysis.edits import position_of
from moorline_server.languages.generic.calls import call_at
from moorline_server.languages.interface import Check, Definition, Dependent, FunctionHeader, Reach, Reference
from moorline_server.languages.trees import node_at, nodes_at, outwards

_FUNCTION = re.compile(r"function|method|lambda|closure|constructor|func_literal")  # in any grammar's node types
_AFTER_A_KEYWORD = re.compile(r" *=(?!=)")
_AFTER_A_MODULE = re.compile(r" *(?:\.|as\b|import\b)")


def definition_at(resolver: Resolver, path: str, offset: int) -> Definition | None:
    text = resolver.sources.text_of(path)
    if (node := node_at(path, text, offset)) is None or "identifier" not in node.type:
        return None
    name = text_of(node)
    targets = targets_at(resolver, path, text, offset)
    is_member = text.endswith(".", 0, offset)
    if any("import" in it.type for it in islice(outwards(node.parent), 3)):
        is_bound = not _AFTER_A_MODULE.match(text, offset + len(name)) and not is_member
        return Definition(path, name, Reach.IMPORT, targets) if is_bound else None
    row, column = position_of(text, offset)
    if Location(path, row + 1, column, name) not in targets:
        return None
    is_local = not is_member and part_of_function_at(path, text, offset)
    return Definition(path, name, Reach.FILE if is_local else Reach.WORKSPACE, targets)


def references_in(
    resolver: Resolver,
    definition: Definition,
    _new: str,
    path: str,
    check: Callable[[], None],
    overridden: Callable[[frozenset[Location]], set[Location]] = lambda _methods: set(),
) -> list[Reference]:
    """`overridden` gives the methods that some methods override, whose references theirs are too."""
    text = resolver.sources.text_of(path)
    offsets = []
    for match in whole_name(definition.name).finditer(lex(text, language_of(path)).code):
        check()
        is_keyword = _AFTER_A_KEYWORD.match(text, match.end())
        if definition.reach is Reach.KEYWORD and path != definition.path and not is_keyword:
            continue
        if definition.reach is Reach.IMPORT and (is_keyword or text.endswith(".", 0, match.start())):
            continue
        targets = targets_at(resolver, path, text, match.start())
        is_same = targets == definition.targets or targets & definition.targets
        if is_same or (definition.reach is Reach.WORKSPACE and overridden(targets) & definition.targets):
            offsets.append(match.start())
    is_short = [it for it in offsets if (node := node_at(path, text, it)) and node.type.startswith("shorthand_prop")]
    return [Reference(it, it + len(definition.name), lead=f"{definition.name}: " * (it in is_short)) for it in offsets]


def dependents_in(
    resolver: Resolver, definition: Definition, _old: FunctionHeader, path: str, check: Check
) -> list[Dependent]:
    text = resolver.sources.text_of(path)
    calls = ((it, call_at(path, text, it.start)) for it in references_in(resolver, definition, "", path, check))
    return [Dependent(it.start, it.end, call=call) for it, call in calls if call]


def part_of_function_at(path: str, text: str, offset: int) -> Node | None:
    """The innermost function's body or parameters that hold the offset."""
    parts = ((it, it.parent) for it in nodes_at(path, text, offset) if it.parent and _FUNCTION.search(it.parent.type))
    return next((it for it, owner in parts if it in map(owner.child_by_field_name, ("body", "parameters"))), None)


def targets_at(resolver: Resolver, path: str, text: str, offset: int) -> frozenset[Location]:
    row, column = position_of(text, offset)
    return first_definitions(resolver, Graph(resolver).definitions(path, row + 1, column))


def first_definitions(resolver: Resolver, found: Iterable[Location]) -> frozenset[Location]:
    """A use leads to the assignments that reach it, and each of those to the variable's first."""
    firsts = ((it.name and Graph(resolver).definitions(it.path, it.line, it.column)) or [it] for it in found)
    return frozenset(first for some in firsts for first in some)
