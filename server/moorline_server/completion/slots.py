"""What kind of name can come next in a Python statement. Pure text, no lookups."""

import keyword
import re
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from moorline_server.completion.lexing import lex

_DEFINES = re.compile(
    r"\b(?:def|class|as|global|nonlocal) +\(?$|\bfor +(?:(?!in\b)\w+|[ ,()*])*$|\blambda\b[^:]*$|^\s*case "
)
_PARAMETERS = re.compile(r"\s*(?:async +)?def +\w+ *\($")
_TARGETS = re.compile(r"\s*[(\[]?(?:\*?[\w.]+, *)*\*?$")
_IMPORTS_MODULE = re.compile(r"\s*(?:from +|import +(?:[\w. ]+, *)*)([\w.]*)$")
_IMPORTS_NAME = re.compile(r"\s*from +([\w.]+) +import\b(?:.*,|\s*\(?)\s*$", re.DOTALL)
_BOUND_INLINE = re.compile(
    r"\bfor +([\w ,()*]+?) +in\b|\blambda\b([^:]*):|(\w+) *:=|\bas +(\w+)|\bdef +(\w+ *\(.*)", re.S
)
_ASSIGNED = re.compile(r"^\s*([\w ,()*]+?) *(?::[^=\n]+)?=(?!=)", re.MULTILINE)


class Role(Enum):
    FREE = auto()  # inside a string or a comment, or a name being defined
    BARE = auto()
    ATTRIBUTE = auto()
    MODULE = auto()  # a part of a module's name in an import
    IMPORTED = auto()  # a name taken from a module


@dataclass(frozen=True)
class Slot:
    role: Role
    owner: str = ""  # the receiver's expression, or the module
    may_be_target: bool = False  # an `=` may follow
    in_brackets: bool = False  # a later `for` may bind it
    callee: str = ""  # the function, at the start of one of its arguments
    position: int = 0  # of that argument
    keywords: frozenset[str] = frozenset()  # those already passed


@lru_cache(maxsize=512)
def slot_after(text: str) -> Slot:
    """For a name that starts right at the end of `text`, which is one or more statements."""
    whole = lex(text)
    text, code = text[whole.statement :], whole.code[whole.statement :]
    brackets = [offset - whole.statement for offset in whole.brackets]
    if whole.inside or _DEFINES.search(code[-200:]):
        return Slot(Role.FREE)
    if module := _IMPORTS_MODULE.match(code):
        return Slot(Role.MODULE, module[1])
    if taken := _IMPORTS_NAME.match(code):
        return Slot(Role.IMPORTED, taken[1])
    if code.endswith(".") and not code.endswith(".."):
        start = _start_of_operand(code, len(code) - 1)
        receiver = text[start:-1].strip()
        if receiver.isdigit():
            return Slot(Role.FREE)
        return Slot(Role.ATTRIBUTE, receiver, may_be_target=bool(_TARGETS.match(code[:start])) and receiver[-1:] != ")")
    starts_item = code.rstrip(" \t\n*").endswith(("(", ","))
    if len(brackets) == 1 and starts_item and _PARAMETERS.match(code[: brackets[0] + 1]):
        return Slot(Role.FREE)
    if brackets and starts_item and code[brackets[-1]] == "(" and not code.endswith("*"):
        callee = text[_start_of_operand(code, brackets[-1]) : brackets[-1]]
        if callee and not keyword.iskeyword(callee):
            arguments = _outermost(code[brackets[-1] + 1 :])
            given = frozenset(re.findall(r"(\w+) *=(?!=)", arguments))
            return Slot(Role.BARE, in_brackets=True, callee=callee, position=arguments.count(","), keywords=given)
    return Slot(Role.BARE, may_be_target=bool(_TARGETS.match(code)), in_brackets=bool(brackets))


def cut_last_name(text: str) -> tuple[str, str]:
    """`text` before the name that it ends in, and that name."""
    start = len(text)
    while start and (text[start - 1].isalnum() or text[start - 1] == "_"):
        start -= 1
    return text[:start], text[start:]


def enclosing_callee(text: str) -> str:
    """The function whose arguments are being written at the end of `text`."""
    lexed = lex(text)
    opening = next((offset for offset in reversed(lexed.brackets) if text[offset] == "("), 0)
    return text[_start_of_operand(lexed.code, opening) : opening]


@lru_cache(maxsize=512)
def names_bound_in(text: str) -> frozenset[str]:
    """What loops, lambdas and parameters bind in `text`, and the assignments of its finished statements."""
    lexed = lex(text)
    targets = [" ".join(groups) for groups in _BOUND_INLINE.findall(lexed.code)]
    targets += _ASSIGNED.findall(lexed.code[: lexed.statement])
    targets += re.findall(r"^\s*(?:from +\S+ +import|import|class) +(.*)", lexed.code[: lexed.statement], re.MULTILINE)
    return frozenset(re.findall(r"\w+", " ".join(targets)))


def _start_of_operand(code: str, end: int) -> int:
    """Walk back over names, dots, strings and bracketed groups."""
    start, depth = end, 0
    while start:
        character = code[start - 1]
        if character in ")]}":
            depth += 1
        elif depth:
            depth -= character in "([{"
        elif character in "\"'":
            start = max(code.rfind(character, 0, start - 1), 0) + 1
        elif character.isspace() and code[start] == ".":
            start = len(code[:start].rstrip()) + 1 if code[:start].strip() else 1
        elif not (character.isalnum() or character in "._"):
            break
        start -= 1
    return start


def _outermost(code: str) -> str:
    """`code` without what stands in brackets."""
    while (shorter := re.sub(r"[(\[{][^()\[\]{}]*[)\]}]", "", code)) != code:
        code = shorter
    return code
