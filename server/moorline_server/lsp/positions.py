"""Convert between an editor's positions and columns in characters. Only CR and LF end a line."""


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
    """In `text` as the editor has it, with whatever line ends. A row past the last means the end."""
    # Each line now ends in an LF, and nothing has moved.
    even = text.replace("\r\n", "\0\n").replace("\r", "\n") if "\r" in text else text
    parts = even.split("\n", row)
    if len(parts) <= row:
        return len(text)
    start = len(text) - len(parts[row])
    end = even.find("\n", start)
    line = text[start:] if end < 0 else text[start:end].removesuffix("\r")
    return start + column_of(line, units, encoding)
