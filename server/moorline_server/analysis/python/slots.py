"""What kind of name can come next in a Python statement, and which names a statement binds. Pure text."""

import re
from functools import lru_cache

from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import names_in
from moorline_server.analysis.slots import Role, Slot, expression_slot

_DEFINES = re.compile(
    r"\b(?:def|class|as|global|nonlocal) +\(?$|\bfor +(?:(?!in\b)\w+|[ ,()*])*$|\blambda\b[^:]*$|^\s*case "
)
# What defines a name stands just before it, and searching a long statement for it would be slow.
_DEFINER_CHARACTERS = 200
_PARAMETERS = re.compile(r"\s*(?:async +)?def +\w+ *\($")
_IMPORTS_MODULE = re.compile(r"\s*(?:from +|import +(?:[\w. ]+, *)*)([\w.]*)$")
_IMPORTS_NAME = re.compile(r"\s*from +([\w.]+) +import\b(?:.*,|\s*\(?)\s*$", re.DOTALL)
_BOUND_INLINE = re.compile(
    r"\bfor +([\w ,()*]+?) +in\b|\blambda\b([^:]*):|(\w+) *:=|\bas +(\w+)|\bdef +(\w+ *\(.*)", re.S
)
_ASSIGNED = re.compile(r"^\s*([\w ,()*]+?) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)


@lru_cache(maxsize=512)
def slot_after(text: str) -> Slot:
    """For a name that starts right at the end of `text`, which is one or more statements."""
    whole = lex(text, PYTHON)
    code = whole.code[whole.statement :]
    if whole.inside or _DEFINES.search(code[-_DEFINER_CHARACTERS:]):
        return Slot(Role.FREE)
    if module := _IMPORTS_MODULE.match(code):
        return Slot(Role.MODULE, module[1])
    if taken := _IMPORTS_NAME.match(code):
        return Slot(Role.IMPORTED, taken[1])
    if len(whole.brackets) == 1 and code.rstrip(" \t\n*").endswith(("(", ",")):
        if _PARAMETERS.match(whole.code[whole.statement : whole.brackets[0] + 1]):
            return Slot(Role.FREE)
    return expression_slot(text, PYTHON)


@lru_cache(maxsize=512)
def names_bound_in(text: str) -> frozenset[str]:
    """What loops, lambdas and parameters bind in `text`, and the assignments of its finished statements."""
    lexed = lex(text, PYTHON)
    targets = [" ".join(groups) for groups in _BOUND_INLINE.findall(lexed.code)]
    targets += _ASSIGNED.findall(lexed.code[: lexed.statement])
    targets += re.findall(r"^\s*(?:from +\S+ +import|import|class) +(.*)", lexed.code[: lexed.statement], re.MULTILINE)
    return frozenset(names_in(" ".join(targets)))
