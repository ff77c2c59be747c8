"""How Python differs from any language."""

import builtins
import keyword
import sys
from dataclasses import replace

from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.syntax.parsing import text_of
from moorline_server.languages.generic.calls import called_by, function_around, header_of
from moorline_server.languages.generic.support import SUPPORT as GENERIC
from moorline_server.languages.interface import FunctionHeader, Manifest
from moorline_server.languages.python import references
from moorline_server.languages.python.import_placement import with_imports
from moorline_server.languages.python.semantics import PythonSemantics, with_placeholder_line

# Decorators that leave a function's parameters as they are written. Any other may supply or drop some.
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "abstractmethod", "override", "contextmanager", "cache", "final"}
_VERSION_LINE = r"\s*(?:requires-python|python_requires|python)\s*=.*\d"


def _function_at(path: str, text: str, offset: int) -> FunctionHeader | None:
    """Most edits are not among parameters, and the lexer can tell that without a parse."""
    lexed = lex(text[:offset], PYTHON)
    opening = next((it for it in lexed.brackets if text[it] == "("), 0)
    is_in_a_header = text[lexed.statement : opening].lstrip().startswith(("def ", "async "))
    if not is_in_a_header or (function := function_around(path, text, offset)) is None:
        return None
    siblings = function.parent.named_children if function.parent else []
    decorators = {text_of(it).lstrip("@").rpartition(".")[2] for it in siblings if it.type == "decorator"}
    if not decorators <= _PLAIN_DECORATORS:
        return None
    takes_self = references.class_of(function) is not None and "staticmethod" not in decorators
    return header_of(text, function, called_by(function, constructor="__init__"), skipped=int(takes_self))


SUPPORT = replace(
    GENERIC,
    manifest=Manifest(("pyproject.toml", "setup.cfg", "setup.py"), "python", _VERSION_LINE),
    stand_in=with_placeholder_line,
    semantics=PythonSemantics,
    with_imports=with_imports,
    function_at=_function_at,
    definition_at=references.definition_at,
    references_in=references.references_in,
    resolves_bare_names=True,
    keyword_sign="=",
    empty_statement="...",
    standard_names=frozenset(keyword.kwlist).union(*map(dir, (builtins, str, list, dict, set))),
    standard_modules=sys.stdlib_module_names,
)
