"""Close what half-written Python leaves open, so that one broken line does not hide the rest of a file.

Text is only ever added at the end of a line's code, so every name keeps its line and column.
"""

import re

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
PLACEHOLDER = "_"

STRING = (
    r'''"""(?:[^"\\]++|\\.?|"(?!""))*+(?P<d3>""")?|\'\'\'(?:[^'\\]++|\\.?|'(?!\'\'))*+(?P<s3>\'\'\')?'''
    r"""|"(?:[^"\\\n]++|\\.?)*+(?P<d1>")?|'(?:[^'\\\n]++|\\.?)*+(?P<s1>')?"""
)
_PIECE = re.compile(STRING + r"|#[^\n]*|\\\n|[\n()\[\]{}]", re.DOTALL)
_NEXT_CODE = re.compile(r"(?:[ \t]*(?:#[^\n]*)?\n)*+([ \t]*)([^\n]*)")
_ONLY_STARTS_A_STATEMENT = re.compile(
    r"(?:def|class|return|import|raise|try|except|finally|elif|while|with|pass|del|assert|async +def)\b"
)
_HEADER = re.compile(r"[ \t]*(?:async +)?(?:def|class|if|elif|for|while|with|except)\b")
_WANTS_MORE = re.compile(
    r"(?:[A-Za-z_)\]]\d*\.|[-+/=<>|&%]|\b(?:in|not|and|or|is|if|elif|while|with|as|import|await))$"
)
_ENDS_LIKE_A_HEADER = re.compile(r"\n[ \t]*(?:async +)?(?:def|class) (?:[^\n]*\n){0,20}?[^\n]*:\s+[rb]?(?:\"{3}|'{3})$")


def repair(source: str) -> str:
    source = _close_long_string(source + "\n")
    additions: list[tuple[int, str]] = []
    brackets: list[str] = []
    statement, comment, quote = 0, None, ""
    for piece in _PIECE.finditer(source):
        text = piece[0]
        if text in CLOSER_OF:
            brackets.append(CLOSER_OF[text])
        elif brackets and text == brackets[-1]:
            brackets.pop()
        elif text[0] == "#":
            comment = piece.start()
        elif text[0] in "\"'" and not piece.lastgroup:
            quote = text[0]
        elif text == "\n":
            end = piece.start() if comment is None else comment
            addition = quote
            if not brackets or _abandons_brackets(source, statement, piece.end()):
                addition = _ending(source[statement:end], quote, brackets)
                statement, brackets = piece.end(), []
            if addition:
                additions.append((end, addition))
            comment, quote = None, ""
    pieces, done = [], 0
    for offset, addition in additions:
        pieces += [source[done:offset], addition]
        done = offset
    return "".join([*pieces, source[done:-1]])


def _ending(statement: str, quote: str, brackets: list[str]) -> str:
    code = statement.rstrip()
    ending = quote or (" " + PLACEHOLDER if _WANTS_MORE.search(code[-12:]) else "")
    ending += "".join(reversed(brackets))
    if _HEADER.match(code) and (ending or ":" not in code) and not re.search(r"\): ", code):
        ending += ":"
    return ending


def _abandons_brackets(source: str, statement: int, line: int) -> bool:
    """Whether the code after this line end reads as a new statement, although a bracket is open."""
    opening, following = _NEXT_CODE.match(source, statement), _NEXT_CODE.match(source, line)
    assert opening and following  # the pattern matches the empty string
    if not following[2] or _ONLY_STARTS_A_STATEMENT.match(following[2]):
        return True
    return len(following[1]) <= len(opening[1]) and following[2][0] not in ")]}\"'"


def _close_long_string(source: str) -> str:
    """One missing triple quote turns every later string inside out. Find the first such, and end it on its line."""
    strings = [piece for piece in _PIECE.finditer(source) if piece[0].startswith(('"""', "'''"))]
    if not strings or strings[-1].lastgroup:
        return source
    culprit = next((piece for piece in strings if _ENDS_LIKE_A_HEADER.search(piece[0][-2000:])), strings[-1])
    end = source.index("\n", culprit.start())
    return f"{source[:end]} {culprit[0][:3]}{source[end:]}"
