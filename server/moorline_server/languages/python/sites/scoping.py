"""Which scope a bare name lives in, by Python's own rules, and what a new name would collide with there."""

import builtins
import re
from collections.abc import Callable, Iterator, Sequence

from tree_sitter import Node

from moorline_indexer.languages.python.scopes import COMPREHENSIONS, Module, Scope, reaching
from moorline_indexer.languages.python.values import ScopePoint
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.interface import Reference
from moorline_server.languages.python.sites.words import Verdict, Word, is_field, manual, unsure, words_in
from moorline_server.languages.trees import outwards

# Tells a scope from all others, even if its file has been parsed twice.
ScopeKey = tuple[str, str, int]
# The ends of the types of the nodes between a parameter's name and its function.
_OF_PARAMETERS = ("parameter", "parameters", "splat_pattern")


def key_of(scope: Scope) -> ScopeKey:
    return scope.module.path, scope.node.type, scope.node.start_byte


def point_at(module: Module, node: Node) -> ScopePoint:
    return ScopePoint(module.scope_of(node), node)


def is_variable(word: Word) -> bool:
    """Whether it is a bare name, which is bound or read: no attribute, keyword, or part of an import's path."""
    node = word.node
    parent = word.parent
    if node.type != "identifier" or word.receiver or is_field(node, "keyword_argument", "name"):
        return False
    if parent.type == "dotted_name":
        outer = parent.parent or parent
        is_path = (
            outer.type in ("aliased_import", "relative_import") or outer.child_by_field_name("module_name") == parent
        )
        return parent.named_children[0] == node and not is_path
    return parent.type != "keyword_pattern" or parent.named_children[0] != node


def scope_around(word: Word) -> Scope:
    """Where it is looked up first. A parameter belongs to its function, and a first iterable to what is around."""
    scope = word.module.scope_of(word.node)
    owner = next((it for it in outwards(word.parent) if not it.type.endswith(_OF_PARAMETERS)), word.parent)
    if owner.type in ("function_definition", "lambda"):
        inner = scope.child(owner)
        return inner if any(it.node == word.node for it in inner.parameters) else scope
    while scope.parent and scope.node.type in COMPREHENSIONS:
        clause = next(it for it in scope.node.named_children if it.type == "for_in_clause")
        first = clause.child_by_field_name("right")
        if not (first and first.start_byte <= word.node.start_byte < first.end_byte):
            break
        scope = scope.parent
    return scope


def home_of(word: Word, name: str = "") -> Scope:
    """The scope whose variable the word is, or that of another name in its place. At the last, the module's."""
    name = name or word.text
    first = scope_around(word)
    for scope in first.visible():
        bindings = scope.contents.names.get(name, [])
        if name in scope.contents.outer_names and re.search(rf"\bglobal .*\b{name}\b", text_of(scope.node)):
            break
        if scope.is_class:
            is_bound = scope is first and (
                reaching(bindings, word.node) or any(it.node == word.node for it in bindings)
            )
        else:
            is_walrus = scope.node.type in COMPREHENSIONS and any(_is_walrus(it.node) for it in bindings)
            is_bound = (bindings and not is_walrus) or (scope.is_function and _is_bound_by_a_walrus(scope, name))
        if is_bound:
            return scope
    return word.module.scope


def with_collisions(
    module: Module, found: Sequence[tuple[Word, Verdict]], new: str, is_made: Callable[[Scope], bool]
) -> Iterator[Reference]:
    """The references of one rename's variables. `is_made` tells the scope in which the user has already made it."""
    homes = [home_of(word) if is_variable(word) and not verdict.trail else None for word, verdict in found]
    renamed = {key_of(it): it for it in homes if it}
    blocked = {key: f"{new} is already defined here." for key, it in renamed.items() if new in it.contents.names}
    for word in filter(is_variable, words_in(module, new) if renamed else ()):
        home = home_of(word)
        is_known = home.parent or new in home.contents.names or hasattr(builtins, new) or home.contents.star_imports
        for scope in _scopes_up_to(word, home) if is_known else ():
            if key_of(scope) in renamed and new not in scope.contents.names:
                if is_made(scope):
                    yield word.reference(manual(f"This {new} meant something else, which the new name now hides."))
                else:
                    blocked[key_of(scope)] = f"The new name would hide another {new} that is used here."
    for (word, verdict), own in zip(found, homes, strict=True):
        if own and key_of(own) in blocked:
            yield word.reference(manual(blocked[key_of(own)]))
        elif own and home_of(word, new) in _scopes_up_to(word, own)[:-1]:
            yield word.reference(manual(f"Here, {new} already means something else."))
        elif own and word.parent.type == "interpolation" and any(it.type == "=" for it in word.parent.children):
            yield word.reference(unsure("Its name is printed with its value."))
        else:
            yield word.reference(verdict)


def _scopes_up_to(word: Word, home: Scope) -> list[Scope]:
    """Those that are searched for a word, up to and with its home."""
    first = scope_around(word)
    scopes = [it for it in first.visible() if it is first or not it.is_class]
    return scopes[: scopes.index(home) + 1] if home in scopes else scopes


def _is_walrus(name: Node) -> bool:
    return is_field(name, "named_expression", "name")


def _is_bound_by_a_walrus(function: Scope, name: str) -> bool:
    """One inside a comprehension binds the name in the function around that."""
    if f"{name} :=".encode() not in (function.node.text or b""):
        return False
    scopes = (scope_around(it) for it in words_in(function.module, name) if _is_walrus(it.node))
    return any(next(it for it in scope.visible() if it.node.type not in COMPREHENSIONS) is function for scope in scopes)
