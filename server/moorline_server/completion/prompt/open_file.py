"""The text of the open file that a prompt shows, above the cursor and below it."""

import re
from collections.abc import Callable

from moorline_indexer.syntax.lexer import indentation, multiline_strings
from moorline_server.analysis.context import CursorContext, Header

# Shares of the budget: the most that one signature may cost before it is cut down to its names, and the most
# that a code model gets of the docstring of the function being written.
_SIGNATURE_SHARE = 0.25
_DOCSTRING_SHARE = 0.25
# From this budget on, a code model gets every docstring. Below it, they would crowd out the code.
_ROOMY_TOKENS = 1_000
# The end of a longer line is data.
_MAX_LINE_CHARACTERS = 400
_SUMMARY = re.compile(r'([ \t]*)r?"""\s*([^\n"]{1,120})')


class OpenFile:
    """Cuts a prompt's prefix from a buffer whose secrets are masked already."""

    def __init__(self, context: CursorContext, cost: Callable[[str], int], budget: int, *, docstrings: bool) -> None:
        self._context = context
        self._cost = cost
        self._budget = budget
        self._keeps_docstrings = docstrings
        self._lines = context.lines_above
        strings = list(multiline_strings(context.text_above, context.language))
        self._docstrings = {rows.start: rows for rows, is_alone in strings if is_alone}
        keeps_all = docstrings and budget >= _ROOMY_TOKENS
        # Of a string that is a value, the lines with its quotes stay, so that the code around it still reads.
        prose = {row for rows, is_alone in strings for row in (rows if is_alone else rows[1:-1])}
        self._skipped = set() if keeps_all else prose
        self._headers = {header.row: self._header(header) for header in context.headers}
        self.header_rows = {row for header in context.headers for row in range(header.row, header.end_row)}

    def first_row(self, room: int) -> int:
        """The row from which the lines down to the cursor, with the enclosing headers, fit in `room` tokens."""
        room -= sum(map(self._cost, self._headers.values()))
        row = self._context.row
        while row:
            if row - 1 not in self.header_rows and row - 1 not in self._skipped:
                room -= _line_cost(self._lines[row - 1], self._cost)
                if room < 0 and row < self._context.row:
                    break
            row -= 1
        return row

    def prefix(self, first_row: int) -> str:
        """The enclosing headers, then the whole lines from `first_row` to the cursor's."""
        rows = (row for row in range(first_row, self._context.row) if row not in self._skipped)
        shown = {row: self._lines[row][:_MAX_LINE_CHARACTERS] + "\n" for row in rows if row not in self.header_rows}
        for header in self._context.headers[-1:]:
            for row in self._docstrings.get(header.end_row, ()):  # it comes with its header
                shown.pop(row, None)
        shown |= self._headers
        return "".join(shown[row] for row in sorted(shown))

    def _header(self, header: Header) -> str:
        """A definition's first statement. The innermost one's docstring follows it."""
        lines = self._lines
        text = "".join(line[:_MAX_LINE_CHARACTERS] + "\n" for line in lines[header.row : header.end_row])
        if header.end_row - header.row > 2 and self._cost(text) > _SIGNATURE_SHARE * self._budget:
            names = re.findall(r"^\s+(\*{0,2}\w+) *[:=,\n]", text, re.MULTILINE)
            text = f"{lines[header.row].rstrip()}{', '.join(names)}{lines[header.end_row - 1].strip()}\n"
        rows = self._docstrings.get(header.end_row)
        return text + self._docstring(rows) if rows and header == self._context.headers[-1] else text

    def _docstring(self, rows: range) -> str:
        """As many lines as a code model's share allows; otherwise its summary."""
        lines = [line[:_MAX_LINE_CHARACTERS] for line in self._lines[rows.start : rows.stop]]
        room = _DOCSTRING_SHARE * self._budget * self._keeps_docstrings
        kept = 0
        while kept < len(lines) and (room := room - _line_cost(lines[kept], self._cost)) >= 0:
            kept += 1
        if kept == len(lines):
            return "\n".join(lines) + "\n"
        if kept > 2:
            return "\n".join([*lines[:kept], indentation(lines[0]) + lines[-1].strip()[-3:]]) + "\n"
        summary = _SUMMARY.match("\n".join(lines[:2]))
        return f'{summary[1]}"""{summary[2]}"""\n' if summary else ""


def shown_suffix(text: str, cost: Callable[[str], int], room: int) -> str:
    """The start of `text`, which follows the cursor: the rest of its line, and the whole lines that fit in `room`."""
    rest, *below = text.split("\n", room + 1)[: room + 1]
    shown = [rest[:_MAX_LINE_CHARACTERS]]
    for line in below:
        if (room := room - _line_cost(line, cost)) < 0:
            break
        shown.append(line[:_MAX_LINE_CHARACTERS])
    return "\n".join(shown).rstrip("\n") + "\n"


def _line_cost(line: str, cost: Callable[[str], int]) -> int:
    """Indentation is one token at most, and a blank line joins the line end before it."""
    code = line.lstrip(" \t")[:_MAX_LINE_CHARACTERS]
    return cost(" " + code) + 1 if code else 0
