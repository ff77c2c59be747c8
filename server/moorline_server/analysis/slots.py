"""What kind of name can come next in a statement, by the rules that languages share. Pure text, no lookups."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import Language
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import is_word_character

# The same few hundred starts of a statement are asked about at each token.
SLOT_MEMO_BYTES = 500_000
_TARGETS = re.compile(r"\s*[(\[]?(?:\*?[\w.]+, *)*\*?$")


class Role(Enum):
    """What a name at some place would be."""

    FREE = auto()  # inside a string or a comment, or a name being defined
    BARE = auto()  # looked up in scope
    ATTRIBUTE = auto()
    MODULE = auto()  # a part of a module's name in an import
    IMPORTED = auto()  # a name taken from a module


@dataclass(frozen=True)
class Slot:
    """The place for one name in a statement."""

    role: Role
    owner: str = ""  # the receiver's expression, or the module
    may_be_target: bool = False  # an `=` may follow
    in_brackets: bool = False  # a later `for` may bind it
    callee: str = ""  # the function, at the start of one of its arguments
    position: int = 0  # of that argument
    keywords: frozenset[str] = frozenset()  # those already passed
    lead: str = ""  # the start of the call that holds the receiver, if that may declare one of its names


@memoised(SLOT_MEMO_BYTES)
def expression_slot(text: str, language: Language, keywords: tuple[str, ...]) -> Slot:
    """For a name that starts right at the end of `text`, which is one or more statements. A keyword is no callee."""
    whole = lex(text, language)
    if whole.inside:
        return Slot(Role.FREE)
    text = text[whole.statement :]
    code = whole.code[whole.statement :]
    brackets = [offset - whole.statement for offset in whole.brackets if offset >= whole.statement]
    if code.endswith(".") and not code.endswith(".."):
        start = _start_of_operand(code, len(code) - 1)
        receiver = text[start:-1].strip()
        if receiver.isdigit():
            return Slot(Role.FREE)
        return Slot(Role.ATTRIBUTE, receiver, may_be_target=bool(_TARGETS.match(code[:start])) and receiver[-1:] != ")")
    if brackets and code.rstrip(" \t\n").endswith(("(", ",")) and code[brackets[-1]] == "(":
        callee = text[_start_of_operand(code, brackets[-1]) : brackets[-1]]
        if callee and callee not in keywords:
            arguments = outside_brackets(code[brackets[-1] + 1 :])
            given = frozenset(re.findall(r"(\w+) *=(?!=)", arguments))
            return Slot(Role.BARE, in_brackets=True, callee=callee, position=arguments.count(","), keywords=given)
    return Slot(Role.BARE, may_be_target=bool(_TARGETS.match(code)), in_brackets=bool(brackets))


def cut_last_name(text: str) -> tuple[str, str]:
    """`text` before the name that it ends in, and that name."""
    start = len(text)
    while start and is_word_character(text[start - 1]):
        start -= 1
    return text[:start], text[start:]


def enclosing_callee(text: str, language: Language) -> str:
    """The function whose arguments are being written at the end of `text`."""
    lexed = lex(text, language)
    opening = next((offset for offset in reversed(lexed.brackets) if text[offset] == "("), 0)
    return text[_start_of_operand(lexed.code, opening) : opening]


def subject_of(text: str, language: Language) -> str:
    """What there is to look up at the end of `text`: the receiver of a member, or else the function being called."""
    return expression_slot(cut_last_name(text)[0], language, ()).owner or enclosing_callee(text, language)


def outside_brackets(code: str) -> str:
    """`code` with the insides of its brackets blanked."""
    kept = []
    depth = 0
    for character in code:
        depth -= depth > 0 and character in ")]}"
        kept.append(" " if depth else character)
        depth += character in "([{"
    return "".join(kept)


def _start_of_operand(code: str, end: int) -> int:
    """Walk back over names, dots, strings and bracketed groups."""
    start = end
    depth = 0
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
        elif not (is_word_character(character) or character == "."):
            break
        start -= 1
    return start
