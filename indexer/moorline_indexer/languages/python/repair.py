"""Close what half-written Python leaves open, so that one broken line does not hide the rest of a file.

Text is only ever added at the end of a line's code, so every name keeps its line and column.
"""

import re

from moorline_indexer.syntax.languages import PYTHON
from moorline_indexer.syntax.lexer import CLOSER_OF, Kind, lex

# Stands in for the name or the operand that is still to be typed.
_PLACEHOLDER = "_"
_BRACKET_OR_LINE_END = re.compile(r"\\\n|[\n()\[\]{}]")
_NEXT_CODE = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*+([ \t]*)([^\n]*)")
_ONLY_STARTS_A_STATEMENT = re.compile(rf"{PYTHON.statement_starts}|pass\b")
_HEADER = re.compile(r"[ \t]*(?:async +)?(?:def|class|if|elif|for|while|with|except)\b")
_UNFINISHED_IMPORT = re.compile(r"\s*from +[\w.]*\w")
_WANTS_MORE = re.compile(
    r"(?:[A-Za-z_)\]]\d*\.|[-+/=<>|&%]|\b(?:in|not|and|or|is|if|elif|while|with|as|import|await))$"
)
_ENDS_LIKE_A_HEADER = re.compile(r"\n[ \t]*(?:async +)?(?:def|class) (?:[^\n]*\n){0,20}?[^\n]*:\s+[rb]?(?:\"{3}|'{3})$")


def repair(source: str) -> str:
    source = _close_long_string(source + "\n")
    lexed = lex(source, PYTHON)
    code = lexed.code
    comments = {span.end: span.start for span in lexed.spans if span.kind is Kind.COMMENT}
    open_strings = {span.end: span.start for span in lexed.spans if span.kind is Kind.STRING and not span.is_closed}
    for end, start in open_strings.items():  # what an open f-string holds is closed with it, below
        code = code[:start] + " " * (end - start) + code[end:]
    repaired: list[str] = []
    copied = 0
    brackets: list[str] = []
    statement = 0
    for piece in _BRACKET_OR_LINE_END.finditer(code):
        text = piece[0]
        line_end = piece.start()
        if text in CLOSER_OF:
            brackets.append(CLOSER_OF[text])
        elif brackets and text == brackets[-1]:
            brackets.pop()
        elif text == "\n":
            end = comments.get(line_end, line_end)
            start = open_strings.get(line_end, line_end)
            addition = quote = _string_closers(source, start, end) if start < end else ""
            if not brackets or _abandons_brackets(source, statement, piece.end()):
                addition = _ending(source[statement:end], quote, brackets)
                statement = piece.end()
                brackets = []
            if addition:
                repaired += [source[copied:end], addition]
                copied = end
    return "".join([*repaired, source[copied:-1]])


def _string_closers(source: str, start: int, end: int) -> str:
    """For the string whose quote is at `start`, and for any code that it has begun to interpolate."""
    prefix = "".join(filter(str.isalpha, source[max(0, start - 2) : start])) * source[start - 1].isalpha()
    return lex(prefix + source[start:end], PYTHON).closers


def _ending(statement: str, quote: str, brackets: list[str]) -> str:
    code = statement.rstrip()
    ending = quote or (" " + _PLACEHOLDER if _WANTS_MORE.search(code[-12:]) else "")
    ending += "".join(reversed(brackets))
    if _UNFINISHED_IMPORT.fullmatch(code):
        ending += " import " + _PLACEHOLDER
    if _HEADER.match(code) and (ending or ":" not in code) and not re.search(r"\): ", code):
        ending += ":"
    return ending


def _abandons_brackets(source: str, statement: int, line: int) -> bool:
    """Whether the code after this line end reads as a new statement, although a bracket is open."""
    opening = _NEXT_CODE.match(source, statement)
    following = _NEXT_CODE.match(source, line)
    assert opening and following  # the pattern matches the empty string
    if not following[2] or _ONLY_STARTS_A_STATEMENT.match(following[2]):
        return True
    return len(following[1]) <= len(opening[1]) and following[2][0] not in ")]}\"'"


def _close_long_string(source: str) -> str:
    """One missing triple quote turns every later string inside out. Find the first such, and end it on its line."""
    lexed = lex(source, PYTHON)
    if (unclosed := next((it for it in lexed.opened if it.kind is Kind.STRING), None)) is None:
        return source
    ends = [(it.start, it.end) for it in lexed.spans if source.startswith(('"""', "'''"), it.start)]
    ends.append((unclosed.offset, len(source)))
    turned = (start for start, end in ends if _ENDS_LIKE_A_HEADER.search(source[max(start, end - 2000) : end]))
    culprit = next(turned, unclosed.offset)
    end = source.index("\n", culprit)
    return f"{source[:end]} {source[culprit : culprit + 3]}{source[end:]}"
