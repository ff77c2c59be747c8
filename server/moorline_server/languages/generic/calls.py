"""A function's parameters and a call's arguments, read by the names that most grammars give their nodes."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from tree_sitter import Node

from moorline_indexer.languages.parsed import Syntax
from moorline_indexer.syntax.languages import language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import IDENTIFIER
from moorline_server.languages.interface import Argument, CallSite, Effect, FunctionHeader, Parameter
from moorline_server.languages.trees import nodes_at, offset_of, outwards

_CONSTRUCTORS = ("constructor", "__construct", "initialize")
_NOT_PARAMETERS = ("self_parameter", "receiver_parameter", "block_parameter")
_BEFORE_ARGUMENTS = re.compile(rb"\s*(?:(?:::)?<.*>|\.new)?\s*")
_SPREAD_OR_NAMED = re.compile(r"\.\.\.|\w+\s*:(?!:)")
# In any grammar's node types.
_FUNCTION = re.compile(r"lambda|closure|^(?:arrow|anonymous)_function|^function_expression|func_literal")
_ACTS = re.compile(r"call|invocation|creation|new_|assign|update|await|yield|postfix|delete")
_READS = re.compile(r"member|selector|subscript|index|field_|access|pointer_expression|spread|substitution")


def called_by(function: Node) -> Node | None:
    """The name by which a function is called: its own, or for a constructor its class's."""
    name = function.child_by_field_name("name") or function.child_by_field_name("declarator")
    while name and (last := name.child_by_field_name("name") or name.child_by_field_name("field")):
        name = last
    if name and text_of(name) in _CONSTRUCTORS:
        classes = (it.child_by_field_name("name") for it in outwards(function.parent) if "class" in it.type)
        return next(filter(None, classes), None)
    return name if name and not name.named_child_count else None


def function_at(
    path: str, text: str, offset: int, name_of: Callable[[Node], Node | None] = called_by
) -> FunctionHeader | None:
    """Most edits are not among parameters, and the lexer can tell that without a parse."""
    brackets = "".join(text[it] for it in lex(text[:offset], language_of(path)).brackets)
    nodes = nodes_at(path, text, offset) if brackets.rfind("(") > brackets.rfind("{") else ()
    function = next(
        (it.parent for it in nodes if it.parent and it == it.parent.child_by_field_name("parameters")), None
    )
    return header_of(text, function, name_of(function)) if function else None


def header_of(text: str, function: Node, name: Node | None) -> FunctionHeader | None:
    """None if its parameters are broken."""
    listed = function.child_by_field_name("parameters")
    if name is None or listed is None or listed.has_error or not text_of(listed).startswith("("):
        return None
    written = [it for it in listed.named_children if "comment" not in it.type and text_of(it) != "void"]
    return FunctionHeader(
        text_of(name).lstrip("#"),
        start=offset_of(text, name.start_byte),
        opening=offset_of(text, listed.start_byte),
        parameters=tuple(it for it in _parameters(text, written) if it.name not in ("this", "self")),
        takes_any_keyword=False,
        takes_any_count=any(map(_gathers, written)),
    )


def arguments_after(name: Syntax) -> Syntax | None:
    """The list of arguments that a name is called with."""
    for node in islice(name.ancestors(), 1, 5):
        if (listed := node.field("arguments") or node.child("arguments", "argument_list", "value_arguments")) is None:
            continue
        if name.end <= listed.start and _BEFORE_ARGUMENTS.fullmatch(name.file.source, name.end, listed.start):
            return listed
    return None


def call_of(listed: Syntax, skipped: int = 0) -> CallSite | None:
    """Without its first `skipped` arguments. None if one is spread or named, which hides their places."""
    text = listed.file.text
    items = [it for it in listed.children if "comment" not in it.type]
    is_plain = listed.text.startswith("(") and not listed.node.has_error and len(items) >= skipped
    if not is_plain or any("splat" in it.type or _SPREAD_OR_NAMED.match(it.text) for it in items):
        return None
    passed = items[skipped:]
    arguments = tuple(
        Argument(offset_of(text, it.start), offset_of(text, it.end), effect=_effect_of(it)) for it in passed
    )
    start = listed.start + 1 if not skipped else passed[0].start if passed else listed.end - 1
    return (
        CallSite(offset_of(text, start), offset_of(text, listed.end - 1), arguments) if passed or not skipped else None
    )


def _parameters(text: str, written: list[Node]) -> Iterator[Parameter]:
    """One that has no name goes by its text, made unlike the others'."""
    names = list[str]()
    for node in written:
        if _gathers(node):
            return
        if node.type in _NOT_PARAMETERS:
            continue
        parts = [it for field in ("name", "pattern", "declarator", "left") for it in node.children_by_field_name(field)]
        is_required = "optional" not in node.type and all(it.type != "=" for it in node.children)
        span = (offset_of(text, node.start_byte), offset_of(text, node.end_byte)) if len(parts) <= 1 else None
        for part in map(text_of, parts or [node]):
            word = IDENTIFIER.fullmatch(part.lstrip("*& "))
            name = word[0] if word and word[0] != "_" else text_of(node)
            yield Parameter(name + "'" * names.count(name), is_required, is_positional=True, span=span)
            names.append(name)


def _gathers(parameter: Node) -> bool:
    """By dots before its name or after it, but not in a type or a value."""
    lead = re.split("[:={(]", text_of(parameter), maxsplit=1)[0]
    return "..." in lead or "splat" in parameter.type or lead.startswith("params ")


def _effect_of(argument: Syntax) -> Effect:
    effects = [Effect.NONE]
    inner = () if _FUNCTION.search(argument.type) else argument.walk(lambda it: not _FUNCTION.search(it.type))
    for node in (argument, *inner):
        is_pure = node.text_in("function") in ("len", "string", "String")
        if (_ACTS.search(node.type) and not is_pure) or node.child("<-", "++", "--", "delete"):
            return Effect.ACTS
        is_mutable = node.type == "identifier" and node.text in node.file.root.derived(_reassigned)
        effects += [Effect.READS] if is_pure or is_mutable or _READS.search(node.type) else []
    return max(effects)


def _reassigned(root: Syntax) -> frozenset[str]:
    """The names that a file seems to give a value more than once."""
    text = root.file.text
    assigned = re.findall(r"(?<![\w.])(?<!const )(?<!let )(?<!var )(\w+) *(?:[-+*/|&?]*=(?![=>])|\+\+|--)", text)
    return frozenset([*assigned, *re.findall(r"(?:\+\+|--)(\w+)", text)])
