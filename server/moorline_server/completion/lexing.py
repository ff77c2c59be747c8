"""Read strings, comments and brackets straight from text. At the cursor, a parser's tree cannot be trusted."""

import re
from dataclasses import dataclass
from functools import lru_cache

from moorline_indexer.syntax.lexer import CLOSER_OF

STRING = (
    r'''"""(?:[^"\\]++|\\.?|"(?!""))*+(?P<d3>""")?|\'\'\'(?:[^'\\]++|\\.?|'(?!\'\'))*+(?P<s3>\'\'\')?'''
    r"""|"(?:[^"\\\n]++|\\.?)*+(?P<d1>")?|'(?:[^'\\\n]++|\\.?)*+(?P<s1>')?"""
)
_BRACKETS = r"|\\\n|[\n()\[\]{}]"
_C_LIKE = (
    r'"(?:[^"\\\n]++|\\.?)*+(?P<double>")?|`(?:[^`\\]++|\\.?)*+(?P<back>`)?|//[^\n]*|/\*(?:.*?(?P<block>\*/)|.*)'
    # A lone quote after `&` or `<` is one of Rust's lifetimes.
    r"|(?<![&<])'(?:[^'\\\n]++|\\.?)*+(?:(?P<single>')|\Z)"
)
# By the sign that starts a comment in the language. Prose has none, and no strings.
_PIECES = {
    "#": re.compile(STRING + r"|#[^\n]*" + _BRACKETS, re.DOTALL),
    "//": re.compile(_C_LIKE + _BRACKETS, re.DOTALL),
    "": re.compile(_BRACKETS[1:]),
}
_OPENER = re.compile(r"\"\"\"|'''|//|/\*|.")
_COMMENTS = ("#", "//", "/*")
STARTS_AFRESH = re.compile(r"[ \t]*(?:def|class|return|import|raise|try|except|elif|while|with|async +def)\b")


@dataclass(frozen=True)
class Lexed:
    """The state at the end of some text."""

    code: str  # the text, with the insides of strings and comments blanked; every offset holds
    inside: str  # what opened the string or comment that is still open, or nothing
    inside_from: int
    brackets: tuple[int, ...]  # the offsets of those still open
    statement: int  # the offset of the line on which the last statement starts

    @property
    def is_in_comment(self) -> bool:
        return self.inside in _COMMENTS

    @property
    def closers(self) -> str:
        """What would close everything that is open, innermost first."""
        quotes = "" if self.is_in_comment else self.inside
        return quotes + "".join(CLOSER_OF[self.code[offset]] for offset in reversed(self.brackets))


@lru_cache(maxsize=128)
def lex(text: str, comment: str = "#") -> Lexed:
    pieces: list[str] = []
    brackets: list[int] = []
    done, statement, inside, inside_from = 0, 0, "", 0
    for match in _PIECES[comment].finditer(text):
        piece, end = match[0], match.end()
        if piece == "\n":
            if comment == "//":
                statement = end if not brackets or text[brackets[-1]] == "{" else statement
            elif not brackets or not comment or STARTS_AFRESH.match(text, end):
                statement, brackets = end, []
        elif piece in CLOSER_OF:
            brackets.append(end - 1)
        elif piece in ")]}":
            del brackets[-1:]
        elif piece[0] != "\\" and (opening := _OPENER.match(piece)):
            opener, closer = opening[0], match[match.lastgroup] if match.lastgroup else ""
            pieces += [text[done : match.start()], opener, " " * (len(piece) - len(opener) - len(closer)), closer]
            done = end
            inside, inside_from = opener if end == len(text) and not closer else "", match.start()
    return Lexed("".join([*pieces, text[done:]]), inside, inside_from, tuple(brackets), statement)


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
