"""Convert between an editor's positions and columns in characters. Only CR and LF end a line."""

import re

_LINE_END = re.compile(r"\r\n|\r|\n")


def units_of(text: str, encoding: str) -> int:
    if encoding == "utf-32" or text.isascii():
        return len(text)
    if encoding == "utf-8":
        return len(text.encode(errors="surrogatepass"))
    return len(text.encode("utf-16-le", errors="surrogatepass")) // 2


def column_of(line: str, units: int, encoding: str) -> int:
    """A position inside a character means its start, and one past the line means its end."""
    if encoding == "utf-32" or line.isascii():
        return min(units, len(line))
    for column, character in enumerate(line):
        units -= units_of(character, encoding)
        if units < 0:
            return column
    return len(line)


def offset_of(text: str, row: int, units: int, encoding: str) -> int:
    """In `text` as the editor has it, with whatever line ends."""
    start = 0
    for number, end in enumerate(_LINE_END.finditer(text)):
        if number == row:
            return start + column_of(text[start : end.start()], units, encoding)
        start = end.end()
        if number + 1 == row and not _LINE_END.search(text, start):
            return start + column_of(text[start:], units, encoding)
    return column_of(text, units, encoding) if row == 0 else len(text)
