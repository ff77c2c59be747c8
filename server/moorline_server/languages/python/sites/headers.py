"""Read a function's parameters and a call's arguments."""

import re

from tree_sitter import Node

from moorline_indexer.languages.parsed import ParsedFile
from moorline_indexer.languages.python.scopes import COMPREHENSIONS, Binding, Module
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.interface import Argument, CallSite, Effect, FunctionHeader, Parameter
from moorline_server.languages.python.sites.scoping import home_of
from moorline_server.languages.python.sites.words import Word, arguments_of, span_of, word_at
from moorline_server.languages.trees import outwards

MAPPING = "**"
CONSTRUCTORS = ("__init__", "__new__")
# These leave a function's parameters as they are written. Any other decorator may supply, drop or read some.
PLAIN_DECORATORS = frozenset({
    "staticmethod", "classmethod", "abstractmethod", "override", "overload", "final", "contextmanager", "cache",
    "asynccontextmanager", "lru_cache", "property", "cached_property", "setter", "deprecated",
})  # fmt: skip
_ACTING = ("call", "await", "yield", "named_expression", *COMPREHENSIONS)
_READING = ("attribute", "subscript", "binary_operator", "comparison_operator", "interpolation", "dictionary_splat")
# Built-in functions that only look at their arguments, and the methods of a literal string.
_ONLY_READS = re.compile(r"""len|str|int|float|bool|repr|abs|type|isinstance|range|\w?["'].*["']\.(?:format|encode)""")
# By convention, what has a capital letter is a class or a constant, and is not assigned.
_CONSTANT = re.compile(r"[\w.]+\.[A-Z]\w*")


def function_at(path: str, text: str, offset: int) -> FunctionHeader | None:
    """Most edits are not among parameters, and the lexer can tell that without a parse."""
    lexed = lex(text[:offset], PYTHON)
    opening = next((it for it in lexed.brackets if text[it] == "("), 0)
    if not text[lexed.statement : opening].lstrip().startswith(("def ", "async ")):
        return None
    module = Module.of(ParsedFile(path, text, PYTHON))
    function = next((it for it in outwards(word_at(module, opening, opening).node) if it.type.startswith("func")), None)
    binding = function and module.scope_of(function).child(function).binding
    return header_of(binding) if binding else None


def takes_a_receiver(function: Binding) -> bool:
    return function.scope.is_class and "staticmethod" not in function.decorators


def header_of(function: Binding) -> FunctionHeader | None:
    """None if its parameters are broken."""
    return function.scope.module.file.remembered(("header", function.node), lambda: _header_of(function))


def _header_of(function: Binding) -> FunctionHeader | None:
    module = function.scope.module
    listed = function.body.node.child_by_field_name("parameters")
    if listed is None or listed.has_error:
        return None
    named = function.scope.binding if function.name in CONSTRUCTORS and function.scope.is_class else None
    items = [it for it in listed.named_children if it.type != "comment"]
    signs = [text_of(it)[:2] if text_of(it)[0] in "*/" else "" for it in items]
    parameters = [
        Parameter(
            text_of(item.child_by_field_name("name") or next(iter(item.named_children), item)),
            is_required="default" not in item.type,
            is_positional=not any(sign.startswith("*") for sign in signs[:place]),
            span=span_of(module, item),
            is_nameable="/" not in signs[place:],
        )
        for place, item in enumerate(items)
        if not signs[place] and (place or not takes_a_receiver(function))
    ]
    return FunctionHeader(
        (named or function).name,
        start=span_of(module, (named or function).node)[0],
        opening=span_of(module, listed)[0],
        parameters=tuple(parameters),
        takes_any_keyword="**" in signs,
        takes_any_count=any(sign.startswith("*") and sign not in ("*", "**") for sign in signs),
    )


def call_site_of(module: Module, call: Node, skipped: int = 0) -> CallSite | None:
    """Without its first `skipped` arguments. None if it spreads a list, or has no plain list of arguments.

    A mapping that it spreads has the keyword `MAPPING`.
    """
    return module.file.remembered(("call", call, skipped), lambda: _call_site_of(module, call, skipped))


def _call_site_of(module: Module, call: Node, skipped: int) -> CallSite | None:
    listed = call.child_by_field_name("arguments")
    nodes = arguments_of(call)
    if not listed or listed.type != "argument_list" or listed.has_error or any(it.type == "list_splat" for it in nodes):
        return None
    if skipped and (len(nodes) <= skipped or nodes[0].type == "keyword_argument"):
        return None
    start, end = span_of(module, listed)
    least = Effect.READS if b":=" in (listed.text or b"") else Effect.NONE
    arguments = tuple(
        Argument(
            *span_of(module, it),
            keyword=_keyword_of(it),
            effect=max(least, _effect_of(module, it.child_by_field_name("value") if "keyword" in it.type else it)),
        )
        for it in nodes[skipped:]
    )
    return CallSite(arguments[0].start if skipped else start + 1, end - 1, arguments)


def spreads_a_mapping(call: CallSite) -> bool:
    return any(it.keyword == MAPPING for it in call.arguments)


def _keyword_of(argument: Node) -> str:
    if argument.type == "dictionary_splat":
        return MAPPING
    return text_of(argument.child_by_field_name("name")) if argument.type == "keyword_argument" else ""


def _effect_of(module: Module, expression: Node | None) -> Effect:
    effect = Effect.NONE
    waiting = [expression] if expression else []
    while waiting:
        node = waiting.pop()
        if node.type == "attribute" and _CONSTANT.fullmatch(text_of(node)):
            continue
        if node.type in _ACTING and not _ONLY_READS.fullmatch(text_of(node.child_by_field_name("function"))):
            return Effect.ACTS
        if node.type in (*_READING, "call") or (node.type == "identifier" and _may_be_assigned(module, node)):
            effect = Effect.READS
        waiting += node.named_children if node.type != "lambda" else []
    return effect


def _may_be_assigned(module: Module, name: Node) -> bool:
    """Whether a call could give the variable another value."""
    if text_of(name) in module.declared_globals:
        return True
    has_any = module.file.remembered("has nonlocal", lambda: "nonlocal " in module.text)
    return has_any and b"nonlocal " in (home_of(Word(module, name, *span_of(module, name))).node.text or b"")
