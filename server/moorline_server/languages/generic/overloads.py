"""Which overload a call means, by the number of its arguments and by those of their types that the code spells out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from moorline_indexer.languages.generic.resolver import local_named
from moorline_indexer.languages.parsed import Syntax
from moorline_server.languages.interface import FunctionHeader

# The kinds of value that no conversion takes for one another, each by its literals and the names of its types.
_KINDS = {
    "text": re.compile(r'".*|(?:const )?(?:String|CharSequence|(?:std::)?string) ?&?|const char ?\*', re.DOTALL),
    "number": re.compile(r"-?\d[\w.]*|(?i:int|integer|long|short|double|float|decimal)"),
    "truth": re.compile(r"true|false|(?i:bool|boolean)"),
}
_TYPE_AFTER = re.compile(rb"\s*(?::\s*([^=,);\n]+)|=\s*(?:new\s+(\w+)|([A-Z]\w*)(?:\s*[({]|::new\(|\.new\b)))")


def chosen(arguments: Syntax, own: Syntax, rivals: Sequence[Syntax], old: FunctionHeader | None) -> bool | None:
    """Whether a call is to `own` or to a rival. None if that cannot be told. With `old`, it may be in either order."""
    kinds = [_kind_of(it) for it in arguments.children]
    types = parameter_types(own)
    if old is None:
        fits = _takes(own, kinds)
    elif len(kinds) == len(types):
        wanted = Counter(map(_kind_named, types))
        fits = (Counter(filter(None, kinds)) - wanted).total() <= wanted[""]
    else:
        fits = len(kinds) == len(old.parameters) or _takes(own, kinds)
    return None if fits == any(_takes(it, kinds) for it in rivals) else fits


def parameter_types(name: Syntax) -> tuple[str, ...]:
    """For the name of a function."""
    return tuple(" ".join(_type_of(it).split()) for it in _parameters(name))


def declared_type(name: Syntax) -> str:
    """For the name of a variable: as it is written, or as its first value shows."""
    holders = islice(name.ancestors(), 1, 4 if name.file.language.family == "c" else 3)
    written = next(filter(None, (it.text_in("type") for it in holders if not it.field("body"))), "var")
    shown = _TYPE_AFTER.match(name.file.source, name.end)
    return written if written not in ("var", "auto") else b"".join(shown.groups(b"")).decode() if shown else ""


def _parameters(name: Syntax) -> list[Syntax]:
    for holder in islice(name.ancestors(), 1, 3):
        if listed := holder.field("parameters") or holder.child("function_value_parameters"):
            return [it for it in listed.children if "parameter" in it.type and "modifier" not in it.type]
    return [it for it in name.parent.children if it.type == "parameter"]


def _type_of(parameter: Syntax) -> str:
    signs = re.match(r"[*&]*", parameter.text_in("declarator"))
    return (parameter.text_in("type") or parameter.text.rpartition(":")[2]) + (signs[0] if signs else "")


def _takes(function: Syntax, kinds: list[str]) -> bool:
    parameters = _parameters(function)
    written = parameters[0].parent.text if parameters else ""
    if re.search(r"\.\.\.|\b(?:params|vararg) ", written):
        return len(kinds) >= len(parameters) - 1
    wanted = map(_kind_named, parameter_types(function))
    is_enough = len(parameters) - written.count("=") <= len(kinds) <= len(parameters)
    return is_enough and all(one == other or not (one and other) for one, other in zip(kinds, wanted, strict=False))


def _kind_of(argument: Syntax) -> str:
    local = local_named(argument, argument.text) if argument.text.isidentifier() else None
    is_literal = "literal" in (argument.first or argument).type + argument.type or argument.text in ("true", "false")
    is_whole = (
        "binary" not in argument.type + (argument.first or argument).type
        and "call" not in argument.type
        and "invocation" not in argument.type
    )
    return _kind_named(declared_type(local) if local else argument.text if is_literal and is_whole else "")


def _kind_named(text: str) -> str:
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), "")
