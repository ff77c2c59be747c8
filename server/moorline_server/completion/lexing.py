"""Read strings, comments and brackets straight from text. At the cursor, a parser's tree cannot be trusted."""

import re
from dataclasses import dataclass
from functools import lru_cache

from moorline_indexer.syntax.repair import CLOSER_OF, STRING

COMMENT = "#"
_PIECE = re.compile(STRING + r"|#[^\n]*|\\\n|[\n()\[\]{}]", re.DOTALL)
_STARTS_AFRESH = re.compile(r"[ \t]*(?:def|class|return|import|raise|try|except|elif|while|with|async +def)\b")


@dataclass(frozen=True)
class Lexed:
    """The state at the end of some text."""

    code: str  # the text, with the insides of strings and comments blanked; every offset holds
    inside: str  # the open string's quotes, `COMMENT`, or nothing
    brackets: tuple[int, ...]  # the offsets of those still open
    statement: int  # the offset of the line on which the last statement starts

    @property
    def closers(self) -> str:
        """What would close everything that is open, innermost first."""
        quotes = "" if self.inside == COMMENT else self.inside
        return quotes + "".join(CLOSER_OF[self.code[offset]] for offset in reversed(self.brackets))


@lru_cache(maxsize=256)
def lex(text: str) -> Lexed:
    pieces: list[str] = []
    brackets: list[int] = []
    done, statement, inside = 0, 0, ""
    for match in _PIECE.finditer(text):
        piece, end = match[0], match.end()
        if piece == "\n":
            if not brackets or _STARTS_AFRESH.match(text, end):
                statement, brackets = end, []
        elif piece in CLOSER_OF:
            brackets.append(end - 1)
        elif piece in ")]}":
            del brackets[-1:]
        elif piece[0] != "\\":
            opener = piece[:3] if piece[:3] in ('"""', "'''") else piece[0]
            closer = opener if match.lastgroup else ""
            pieces += [text[done : match.start()], opener, " " * (len(piece) - len(opener) - len(closer)), closer]
            done = end
            inside = opener if end == len(text) and not closer else ""
    return Lexed("".join([*pieces, text[done:]]), inside, tuple(brackets), statement)


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def prose_rows(lines: list[str]) -> set[int]:
    """The rows of docstrings and other long strings that stand alone and are closed."""
    rows: set[int] = set()
    start, quotes, is_alone = 0, "", False
    for row, line in enumerate(lines):
        if quotes:
            if quotes in line:
                rows.update(range(start if is_alone else start + 1, row + 1))
                quotes = ""
        elif ('"""' in line or "'''" in line) and (opening := re.search("\"\"\"|'''", line)):
            is_alone = line[: opening.start()].strip() in ("", "r")
            if line.count(opening[0]) % 2:
                start, quotes = row, opening[0]
            elif is_alone:
                rows.add(row)
    return rows
