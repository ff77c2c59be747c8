"""Turn a file into text with LF line ends, or say why it cannot be read. Never blocks on a special file."""

import codecs
import contextlib
import os
import re
import stat
from pathlib import Path

from moorline_indexer.errors import first_line

# Beyond these sizes a file is nearly always generated, and would swamp retrieval.
MAX_SOURCE_BYTES = 1_000_000
MAX_LINE_CHARACTERS = 10_000

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_CODING_LINE = re.compile(rb"(?:[^\r\n]*(?:\r\n?|\n))??[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class UnreadableError(Exception):
    """The message is the reason, worded to follow the file's name."""


def read_source(path: Path, limit: int = MAX_SOURCE_BYTES) -> str:
    text = decode(read_bytes(path, limit))
    if max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise UnreadableError(f"has a line of more than {MAX_LINE_CHARACTERS:,} characters, as generated files do")
    return text


def read_bytes(path: Path, limit: int = MAX_SOURCE_BYTES) -> bytes:
    try:
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0))
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise UnreadableError("is not a regular file")
            with open(descriptor, "rb", closefd=False) as file:
                data = file.read(min(limit, os.fstat(descriptor).st_size) + 1)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise UnreadableError(f"cannot be read ({first_line(error)})") from error
    if len(data) > limit:
        raise UnreadableError(f"is larger than {limit:,} bytes")
    return data


def decode(data: bytes, otherwise: str = "") -> str:
    """`otherwise` is the encoding to try for a file that names none and is not UTF-8."""
    encoding = _encoding_of(data)
    try:
        text = data.decode(encoding)
    except LookupError as error:
        raise UnreadableError(f"names an unknown encoding, {encoding}") from error
    except UnicodeError as error:
        if otherwise and encoding == "utf-8":
            with contextlib.suppress(UnicodeError, LookupError):
                return decode(data.decode(otherwise).encode("utf-8-sig"))
        raise UnreadableError(f"is not valid {encoding}; save it as UTF-8") from error
    if "\0" in text:
        raise UnreadableError("holds binary data, not text")
    return normalize(text)


def normalize(text: str) -> str:
    """LF line ends, and nothing that UTF-8 cannot hold. Lines and columns stay as they were."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _encoding_of(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:400]
    for zeros, others, encoding in ((head[1::2], head[::2], "utf-16-le"), (head[::2], head[1::2], "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros) > 1 and others.count(0) < 0.1 * len(others):
            return encoding
    declared = _CODING_LINE.match(head)
    return declared[1].decode() if declared else "utf-8"
