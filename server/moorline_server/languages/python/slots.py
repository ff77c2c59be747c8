"""What kind of name can come next in a Python statement, and which names a statement binds. Pure text."""

import re

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import WORD_CHARACTER, names_in
from moorline_server.analysis.slots import SLOT_MEMO_BYTES, Role, Slot, expression_slot
from moorline_server.languages.words import NOT_CALLEES

_NAME = rf"{WORD_CHARACTER}+"
_DEFINES = re.compile(
    rf"\b(?:def|class|as) +(?:\([\w\s,*]*)?$|\b(?:global|nonlocal) [\w\s,\\]*$"
    rf"|\bfor\s(?:(?!in\b){_NAME}\b|[\s,()\[\]*])*$"
    r"|\blambda\b[^:]*$|^\s*type +$"
)
# What defines a name stands just before it, and searching a long statement for it would be slow.
_DEFINER_CHARACTERS = 200
# A pattern runs from `case` to its guard or its colon. `case = 1` and `case.name` are no patterns.
_PATTERN = re.compile(r"\s*case +(?![=.])(?:(?! if\b)[^:{]|\{[^}]*\}?)*$")
_PARAMETERS = re.compile(
    rf"\s*(?:(?:async +)?def +{_NAME} *(?:\[.*\] *)?\(|(?:(?:async +)?def|class|type) +{_NAME} *\[)$", re.S
)
_IMPORTS_MODULE = re.compile(r"\s*(?:from +|import +(?:[\w. ]+, *)*)([\w.]*)$")
_IMPORTS_NAME = re.compile(r"\s*from +([\w.]+) +import\b(?:.*,|\s*\(?)[\s\\]*$", re.DOTALL)
_BOUND_INLINE = re.compile(
    rf"\bfor\s([^:=.\n]+?)\s+in\b|\blambda\b([^:]*):|({_NAME}) *:=|\bas +({_NAME}|\([^)]*)|\b(?:def|class) +({_NAME})"
    rf"|^\s*type +({_NAME})|^\s*case +(?![=.])(.*?)(?: if\b|: *$)",
    re.MULTILINE,
)
_HEADER = re.compile(rf"\b(def|class|type) +{_NAME} *(?=[(\[])")
_SIGNS = re.compile(rf"[()\[\]{{}},]|{_NAME}")
_BLOCK_HEADER = r"[ \t]*(?:if|elif|else|try|except|finally|for|while|class|with)\b.*:(?!=)"
# All that stands before a statement's last `=`, if that is only targets, or one annotated target.
_ASSIGNED = re.compile(
    rf"(?:^{_BLOCK_HEADER}|^|;)[ \t]*((?:[^=:;\n\"'+\-/<>!|&%^@]+=(?!=))+|[^\s.=:]+(?= *:[^=\n]+=))", re.MULTILINE
)
_STATEMENT_BINDS = re.compile(r"^\s*(?:from +\S+ +import|import|global|nonlocal) +(\([^)]*|.*)", re.MULTILINE)
_TARGETS = rf"(?:[\s,()\[\]*.]|{WORD_CHARACTER})"
# A target may also follow other targets and their `=`, a `;`, or the colon of a block on one line.
_BEFORE_A_LATER_TARGET = re.compile(
    rf"(?:^{_TARGETS}+=|;|^{_BLOCK_HEADER})"
    rf"(?:{_TARGETS}+=)*[\s(]*(?:[\w.]+, *)*[\w.]*$"
)


@memoised(SLOT_MEMO_BYTES)
def slot_after(text: str) -> Slot:
    """For a name that starts right at the end of `text`, which is one or more statements."""
    whole = lex(text, PYTHON)
    code = whole.code[whole.statement :]
    if whole.inside or _DEFINES.search(code[-_DEFINER_CHARACTERS:]) or (_PATTERN.match(code) and code[-1] != "."):
        return Slot(Role.FREE)
    if module := _IMPORTS_MODULE.match(code):
        return Slot(Role.MODULE, module[1])
    if taken := _IMPORTS_NAME.match(code):
        return Slot(Role.IMPORTED, taken[1])
    if len(whole.brackets) == 1 and _PARAMETERS.match(whole.code[whole.statement : whole.brackets[0] + 1]):
        if starts_an_item(text.rstrip("*")):
            return Slot(Role.FREE)
    return expression_slot(text, PYTHON, NOT_CALLEES)


def starts_an_item(text: str) -> bool:
    """Whether `text` ends after an opening bracket or a comma, and any comments."""
    return lex(text, PYTHON).code.rstrip(" \t\n#\\").endswith(("(", "[", ","))


def comprehension_starts(text: str) -> list[int]:
    """The offsets of the open brackets in which a `for` may still follow: those that hold no comma or `=` yet."""
    lexed = lex(text, PYTHON)
    starts = []
    for offset in lexed.brackets:
        depth = 0
        for sign in re.findall(r"[()\[\]{},]|(?<![=!<>:])=(?!=)", lexed.code[offset + 1 :]):
            depth += (sign in "([{") - (sign in ")]}")
            if sign in ",=" and not depth:
                break
        else:
            starts.append(offset)
    return starts


@memoised(SLOT_MEMO_BYTES)
def may_be_a_later_target(text: str) -> bool:
    """Whether a name at the end of `text` could still be assigned, like `b` in `a = b = 1`. That is rare."""
    lexed = lex(text, PYTHON)
    code = lexed.code[lexed.statement :]
    is_in_a_call = any(re.search(r"[\w)\]]$", lexed.code[:offset]) for offset in lexed.brackets)
    return len(code) < _DEFINER_CHARACTERS and not is_in_a_call and _BEFORE_A_LATER_TARGET.search(code) is not None


@memoised(SLOT_MEMO_BYTES)
def names_bound_in(text: str) -> frozenset[str]:
    """What loops, lambdas, patterns and headers bind in `text`, and what its finished statements assign or import."""
    lexed = lex(text, PYTHON)
    finished = lexed.code[: max(lexed.statement, lexed.code.rfind(";") + 1)]
    targets = [" ".join(groups) for groups in _BOUND_INLINE.findall(lexed.code)]
    targets += [re.sub(r"[\w.]*\.\w+|\w+ *[(\[].*", "", found) for found in _ASSIGNED.findall(finished)]
    targets += _STATEMENT_BINDS.findall(finished)
    targets += [name for header in _HEADER.finditer(lexed.code) for name in _parameters_after(header)]
    return frozenset(names_in(" ".join(targets)))


def _parameters_after(header: re.Match[str]) -> list[str]:
    """The first name of each item in a header's brackets: type parameters, and a function's own."""
    names = []
    depth = 0
    is_first = False
    for sign in (match[0] for match in _SIGNS.finditer(header.string, header.end())):
        if not depth and sign != "[" and (sign != "(" or header[1] != "def"):
            break
        if sign in "([{,":
            depth += sign != ","
            is_first = depth == 1
        elif sign in ")]}":
            depth -= 1
        elif is_first:
            names.append(sign)
            is_first = False
    return names
