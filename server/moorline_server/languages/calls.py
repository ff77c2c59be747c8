"""A function's parameters and a call's arguments, read from the syntax tree of any language that has a grammar."""

from dataclasses import dataclass

from tree_sitter import Node

from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_indexer.words import IDENTIFIER
from moorline_server.languages.references import ancestors, node_at

_CONSTRUCTORS = ("__init__", "constructor")
_NOT_PARAMETERS = ("positional_separator", "keyword_separator", "self_parameter", "receiver_parameter")
_GATHERS = ("*", "...")
# Decorators that leave a function's parameters as they are written. Any other may supply or drop some.
_PLAIN_DECORATORS = ("staticmethod", "classmethod", "abstractmethod", "override", "contextmanager", "cache", "final")


@dataclass(frozen=True)
class Parameter:
    """One that a call can fill: not `self`, and not one that gathers the rest."""

    name: str
    is_required: bool
    is_positional: bool  # false after Python's `*`


@dataclass(frozen=True)
class Function:
    """A function, a method or a constructor, as its callers see it."""

    name: str  # by which it is called: for a constructor, its class's
    start: int  # of that name
    opening: int  # of the bracket before its parameters
    parameters: tuple[Parameter, ...]
    takes_any_keyword: bool
    takes_any_count: bool


@dataclass(frozen=True)
class Argument:
    """What a call passes, by its span."""

    start: int
    end: int
    keyword: str = ""


@dataclass(frozen=True)
class Call:
    """The span between a call's brackets, and the arguments there."""

    start: int
    end: int
    arguments: tuple[Argument, ...]


def function_at(path: str, text: str, offset: int) -> Function | None:
    """The function whose parameter list holds the offset. None if that is broken, or if callers may see another."""
    node = node_at(path, text, offset) if _may_be_in_parameters(path, text, offset) else None
    for listed in (node, *ancestors(node)) if node else ():
        if (function := listed.parent) and listed == function.child_by_field_name("parameters"):
            name = _name_of(function)
            if name is None or listed.has_error or any(it not in _PLAIN_DECORATORS for it in _decorators(function)):
                return None
            written = [it for it in listed.named_children if "comment" not in it.type]
            signs = [text_of(it) for it in written]
            return Function(
                text_of(name), _offset(text, name.start_byte), _offset(text, listed.start_byte),
                parameters=_parameters(written[_takes_self(path, function) :]),
                takes_any_keyword=any(it.startswith("**") for it in signs),
                takes_any_count=any(it != "*" and _gathers(it) and not it.startswith("**") for it in signs),
            )  # fmt: skip
    return None


def call_at(path: str, text: str, offset: int) -> Call | None:
    """The call of the name that starts there. None if it spreads a list or a mapping, which hides what it passes."""
    name = node_at(path, text, offset)
    for node in list(ancestors(name))[:2] if name else ():
        if name and (listed := node.child_by_field_name("arguments")) and name.end_byte <= listed.start_byte:
            between = text.encode()[name.end_byte : listed.start_byte]
            written = [it for it in listed.named_children if "comment" not in it.type]
            is_plain = "argument" in listed.type and not listed.has_error and between[:1] in (b"", b"<")
            if not is_plain or any("splat" in it.type or _gathers(text_of(it), ("...",)) for it in written):
                return None
            arguments = (
                Argument(_offset(text, it.start_byte), _offset(text, it.end_byte), _keyword_of(it)) for it in written
            )
            return Call(_offset(text, listed.start_byte) + 1, _offset(text, listed.end_byte) - 1, tuple(arguments))
    return None


def _may_be_in_parameters(path: str, text: str, offset: int) -> bool:
    """Most edits are not, and the lexer can tell that without a parse."""
    language = language_of(path)
    lexed = lex(text[:offset], language)
    openings = [it for it in lexed.brackets if text[it] == "("]
    if language is PYTHON:
        return bool(openings) and text[lexed.statement : openings[0]].lstrip().startswith(("def ", "async "))
    return bool(openings) and "{" not in (text[it] for it in lexed.brackets if it > openings[-1])


def _name_of(function: Node) -> Node | None:
    owner = function.parent if function.type == "arrow_function" else function
    name = owner and (owner.child_by_field_name("name") or owner.child_by_field_name("declarator"))
    if text_of(name) in _CONSTRUCTORS:
        classes = (it.child_by_field_name("name") for it in ancestors(function) if it.type.startswith("class"))
        return next(filter(None, classes), None)
    return name if name and "identifier" in name.type else None


def _decorators(function: Node) -> list[str]:
    siblings = function.parent.named_children if function.parent and "decorated" in function.parent.type else []
    return [text_of(it).lstrip("@").rpartition(".")[2] for it in siblings if it.type == "decorator"]


def _takes_self(path: str, function: Node) -> bool:
    owner = next((it.type for it in ancestors(function) if it.type in ("class_definition", "function_definition")), "")
    return language_of(path) is PYTHON and owner == "class_definition" and "staticmethod" not in _decorators(function)


def _parameters(written: list[Node]) -> tuple[Parameter, ...]:
    found = []
    is_positional = True
    for node in written:
        if _gathers(text_of(node)):
            is_positional = False
        elif node.type not in _NOT_PARAMETERS:
            parts = [it for field in ("name", "pattern", "declarator") for it in node.children_by_field_name(field)]
            is_required = "optional" not in node.type and all(it.type != "=" for it in node.children)
            for part in map(text_of, parts or [node]):
                name = IDENTIFIER.match(part.lstrip("*&"))
                found.append(Parameter(name[0] if name else part, is_required, is_positional))
    return tuple(parameter for parameter in found if parameter.name not in ("this", "self"))


def _gathers(written: str, signs: tuple[str, ...] = _GATHERS) -> bool:
    """Go and Java write the dots after the name."""
    return written.startswith(signs) or "..." in written.partition(":")[0].partition("=")[0].partition("{")[0]


def _keyword_of(argument: Node) -> str:
    return text_of(argument.child_by_field_name("name")) if argument.type == "keyword_argument" else ""


def _offset(text: str, byte: int) -> int:
    return byte if text.isascii() else len(text.encode()[:byte].decode())
