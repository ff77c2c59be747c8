"""Find the strings, comments and brackets of any language in the table, straight from text.

Code being typed is nearly always broken, so a parser's tree cannot be trusted near the cursor. The lexer never
fails: what is left open is reported as open. It is the only code that scans for strings and comments.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.components import code_of
from moorline_indexer.syntax.languages import Blocks, Language, Quote

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
# Long text is lexed in pieces of about this size. Each is remembered, so a key costs its own piece and not the file.
_PIECE_CHARACTERS = 4_096
# Room for the pieces of the largest file that is read. Whole texts change at every key, and need only last through it.
_PIECES_BYTES = 6_000_000
_WHOLE_TEXTS_BYTES = 3_000_000
_LETTERS_BEFORE = re.compile(r"\w{0,4}\Z")


class Kind(Enum):
    """What can be open at some place in a text."""

    BRACKET = auto()
    STRING = auto()
    COMMENT = auto()
    INTERPOLATION = auto()  # code inside a string
    FORMAT = auto()  # the `:>10` that may end an f-string's interpolation


class Opened(NamedTuple):
    """A bracket, a string or a comment, from where it was opened."""

    kind: Kind
    offset: int
    opener: str
    closer: str  # empty for a comment that ends with its line
    quote: Quote | None = None


class Span(NamedTuple):
    """A whole string or comment, with its quotes or signs."""

    kind: Kind
    start: int
    end: int
    is_closed: bool


@dataclass(frozen=True)
class Lexed:
    """What the lexer found in some text, and its state at the end of it."""

    code: str = ""  # the text with the insides of strings and comments blanked, line ends too; every offset holds
    opened: tuple[Opened, ...] = ()  # what is still open, outermost first
    statement: int = 0  # the offset of the line on which the last statement starts
    spans: tuple[Span, ...] = ()  # the strings and comments that have ended, in the order of their ends

    @property
    def inside(self) -> Opened | None:
        """The string or comment that the text ends in. Code interpolated into a string is not inside it."""
        is_prose = self.opened and self.opened[-1].kind in (Kind.STRING, Kind.COMMENT, Kind.FORMAT)
        return self.opened[-1] if is_prose else None

    @property
    def is_in_comment(self) -> bool:
        return bool(self.opened) and self.opened[-1].kind is Kind.COMMENT

    @property
    def brackets(self) -> tuple[int, ...]:
        """The offsets of the brackets that are still open."""
        return tuple(it.offset for it in self.opened if it.kind in (Kind.BRACKET, Kind.INTERPOLATION))

    @property
    def closers(self) -> str:
        """What would close every open string and bracket, innermost first."""
        return "".join(it.closer for it in reversed(self.opened) if it.kind is not Kind.COMMENT)


def lex(text: str, language: Language) -> Lexed:
    """A component's markup is blanked too, so its text must start where the file does."""
    text = code_of(text, language) if language.template else text
    if len(text) <= _PIECE_CHARACTERS:
        return _lex_piece(text, language, 0, (), 0)
    return _lex_long(text, language)


def lex_once(text: str, language: Language) -> Lexed:
    """For a caller that keeps its own results: nothing is remembered."""
    return _Scanner(text, language, 0, (), 0).run()


def closing_brace(text: str, start: int, language: Language) -> int:
    """The offset of the brace that closes the one at `start`, or 0. The text after it need not be code."""
    opened: tuple[Opened, ...] = ()
    while end := text.find("}", start) + 1:
        if not (opened := _Scanner(text[start:end], language, start, opened, 0).run().opened):
            return end - 1
        start = end
    return 0


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def multiline_strings(text: str, language: Language) -> Iterator[tuple[range, bool]]:
    """The rows of each closed string in triple quotes or over several lines, and whether it stands alone on them."""
    row = 0
    counted = 0
    for kind, start, end, is_closed in lex(text, language).spans:
        is_long = text.startswith(('"""', "'''"), start) or text.find("\n", start, end) >= 0
        if kind is Kind.STRING and is_closed and is_long and start >= counted:
            row += text.count("\n", counted, start)
            rows = range(row, row + text.count("\n", start, end) + 1)
            row = rows[-1]
            counted = end
            lead = text[text.rfind("\n", 0, start) + 1 : start]
            trail = text[end : end + 80].partition("\n")[0]
            yield rows, lead.strip() in ("", "r") and not trail.strip()


@memoised(_WHOLE_TEXTS_BYTES, growth=1.5)
def _lex_long(text: str, language: Language) -> Lexed:
    pieces = [Lexed()]
    start = 0
    while start < len(text):
        # A piece starts at a line end, so that the line after it can be looked at.
        end = found if (found := text.find("\n", start + _PIECE_CHARACTERS)) >= 0 else len(text)
        end += text.startswith("\\\n", end - 1)
        pieces.append(_lex_piece(text[start:end], language, start, pieces[-1].opened, pieces[-1].statement))
        start = end
    spans = tuple(span for piece in pieces for span in piece.spans)
    return Lexed("".join(piece.code for piece in pieces), pieces[-1].opened, pieces[-1].statement, spans)


@memoised(_PIECES_BYTES, growth=3)
def _lex_piece(text: str, language: Language, base: int, opened: tuple[Opened, ...], statement: int) -> Lexed:
    return _Scanner(text, language, base, opened, statement).run()


class _Scanner:
    """One pass over `text`, which stands at offset `base` of the whole."""

    def __init__(self, text: str, language: Language, base: int, opened: tuple[Opened, ...], statement: int) -> None:
        self._text = text
        self._language = language
        self._base = base
        self._opened = list(opened)
        self._statement = statement
        self._code: list[str] = []
        self._spans: list[Span] = []
        self._at = 0

    def run(self) -> Lexed:
        text = self._text
        opened = self._opened
        in_code = _code_pattern(self._language)
        while self._at < len(text):
            top = opened[-1] if opened else None
            if top is None or top.kind is Kind.BRACKET:
                self._step_in_code(in_code.search(text, self._at))
            elif top.kind is Kind.INTERPOLATION:
                self._step_in_code(_code_pattern(self._language, top.opener == "{").search(text, self._at))
            else:
                self._step_in_prose(top, _prose_pattern(top.kind, top.closer, top.quote).search(text, self._at))
        return Lexed("".join(self._code), tuple(opened), self._statement, tuple(self._spans))

    def _step_in_code(self, match: re.Match[str] | None) -> None:
        if match is None:
            self._keep(len(self._text))
            return
        sign = match[0]
        offset = self._base + match.start()
        opened = self._opened
        if match.lastgroup == "opaque":
            self._keep(match.start() + 1)
            self._blank(match.end() - 1)
        self._keep(match.end())
        match match.lastgroup:
            case "opener":
                opened.append(Opened(Kind.BRACKET, offset, sign, CLOSER_OF[sign]))
            case "closer" if opened:
                opened.pop()
            case "line_end":
                self._end_line()
            case "quote":
                self._open_string(sign, match.start())
            case "comment":
                opened.append(Opened(Kind.COMMENT, offset, sign, ""))
            case "block_comment" if self._language.block_comment:
                opened.append(Opened(Kind.COMMENT, offset, *self._language.block_comment))
            case "format":
                opened[-1] = Opened(Kind.FORMAT, opened[-1].offset, "{", "}")

    def _step_in_prose(self, top: Opened, match: re.Match[str] | None) -> None:
        if match is None or match.lastgroup == "escape":
            self._blank(match.end() if match else len(self._text))
        elif match.lastgroup == "interpolation":
            self._blank(match.end() - 1)
            self._keep(match.end())
            offset = self._base + match.end() - 1
            self._opened.append(Opened(Kind.INTERPOLATION, offset, match[0], CLOSER_OF[match[0][-1]]))
        else:
            self._blank(match.start())
            self._keep(match.end())
            self._close(is_closed=match[0] == top.closer)

    def _open_string(self, sign: str, at: int) -> None:
        """A quote right after a word is an apostrophe, unless the language lets that word prefix a string."""
        language = self._language
        quote = next(quote for quote in language.quotes if quote.sign == sign)
        letters = "".join(_LETTERS_BEFORE.findall(self._text, max(0, at - 4), at))
        if letters and not quote.is_multiline and not re.fullmatch(language.string_prefix, letters):
            return
        if letters and re.fullmatch(language.interpolating_prefix, letters):
            quote = Quote(sign, quote.is_multiline, interpolation="{")
        self._opened.append(Opened(Kind.STRING, self._base + at, sign, sign, quote))

    def _end_line(self) -> None:
        """Decide whether the next line starts a statement, and give up what cannot go on over it."""
        opened = self._opened
        language = self._language
        if opened:
            one_line = (place for place, it in enumerate(opened) if it.quote and not it.quote.is_multiline)
            if (place := next(one_line, None)) is not None:
                del opened[place + 1 :]
                self._spans.append(Span(Kind.STRING, opened.pop().offset, self._base + self._at - 1, False))
        if language.blocks is Blocks.BRACED:
            is_new = not opened or (opened[-1].kind is Kind.BRACKET and opened[-1].opener == "{")
        else:
            # Outside code, an open bracket is as likely to be prose, as in `1)` or `:(`, as to go on.
            starts = language.statement_starts
            is_new = not opened or not starts or bool(re.compile(r"[ \t]*" + starts).match(self._text, self._at))
            if is_new:
                opened.clear()
        if is_new:
            self._statement = self._base + self._at

    def _close(self, *, is_closed: bool) -> None:
        top = self._opened.pop()
        if top.kind is not Kind.FORMAT:
            self._spans.append(Span(top.kind, top.offset, self._base + self._at, is_closed))

    def _keep(self, end: int) -> None:
        self._code.append(self._text[self._at : end])
        self._at = end

    def _blank(self, end: int) -> None:
        self._code.append(" " * (end - self._at))
        self._at = end


@cache
def _code_pattern(language: Language, may_end_in_format: bool = False) -> re.Pattern[str]:
    after_space = r"(?<!\S)" * language.comment_follows_space
    parts = {
        "block_comment": re.escape(language.block_comment[0]) if language.block_comment else "",
        "comment": language.comment and after_space + re.escape(language.comment),
        "opaque": language.opaque,
        "quote": "|".join(re.escape(quote.sign) for quote in language.quotes),
        "continuation": r"\\\n",
        "line_end": r"\n",
        "opener": r"[(\[{]",
        "closer": r"[)\]}]",
        "format": r":|!(?!=)" * may_end_in_format,
    }
    # Looking at the first character alone passes over names and spaces several times as quickly.
    return re.compile(r"(?=[^\w ])(?:" + "|".join(f"(?P<{name}>{part})" for name, part in parts.items() if part) + ")")


@cache
def _prose_pattern(kind: Kind, closer: str, quote: Quote | None) -> re.Pattern[str]:
    """Finds the next thing that matters inside a string or a comment. A line end is left for the code after it."""
    interpolation = "{" if kind is Kind.FORMAT else quote.interpolation if quote else ""
    is_multiline = quote.is_multiline if quote else kind is Kind.COMMENT and bool(closer)
    escapes = [r"\\N\{|\{\{|\\(?=\{)"] * (kind is Kind.STRING and interpolation == "{")
    if quote and quote.has_escapes:
        escapes.append(f"(?!{re.escape(interpolation)})" * bool(interpolation) + r"\\(?s:.)?")
    parts = {
        "escape": "|".join(escapes),
        "interpolation": re.escape(interpolation),
        "end": "|".join([re.escape(closer)] * bool(closer) + [r"(?=\n)"] * (not is_multiline)),
    }
    return re.compile("|".join(f"(?P<{name}>{part})" for name, part in parts.items() if part))
