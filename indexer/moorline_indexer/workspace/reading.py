"""Turn a file into text with LF line ends, or say why it cannot be read. Never blocks on a special file."""

import os
import re
import stat
from pathlib import Path

import chardet

from moorline_indexer.errors import first_line
from moorline_indexer.syntax.languages import SHEBANG_CHARACTERS, language_of

# Beyond these sizes a file is nearly always generated, and would swamp retrieval.
MAX_SOURCE_BYTES = 1_000_000
MAX_LINE_CHARACTERS = 10_000

# What editors, Excel and PowerShell save. Given more to choose from, the detector misreads short Windows-1252 files.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# So it is offered the code pages of other scripts only where there is a word that one of them could have written.
_OTHER_SCRIPTS = ("cp1251", "cp932", "euc-jp", "gb18030", "big5", "cp949")
_OTHER_WORD = re.compile(rb"[\x80-\xff][@-\xff][\x80-\xff][@-\xff]")
# How a script names its encoding, in one of its first two lines.
_CODING_LINE = re.compile(rb"(?:.*\n)?[ \t]*#.*coding[:=]")
# What Windows calls IO_REPARSE_TAG_MOUNT_POINT. A junction links to a folder, but is no symbolic link.
_JUNCTION = 0xA0000003
_SURROGATE = re.compile("[\ud800-\udfff]")


class UnreadableError(Exception):
    """A file cannot be indexed. The message is the reason, worded to follow the file's name."""


class NotTextError(UnreadableError):
    """A file was read, but holds nothing that a person wrote as text: it is binary, garbled or generated."""


def read_source(path: Path, limit: int = MAX_SOURCE_BYTES) -> str:
    data = read_bytes(path, limit)
    language = language_of(path.name, data[:SHEBANG_CHARACTERS].decode(errors="replace"))
    text = decode(data, names_its_encoding=language.declares_encoding and _CODING_LINE.match(data) is not None)
    if max(map(len, text.split("\n"))) > MAX_LINE_CHARACTERS:
        raise NotTextError(f"has a line of more than {MAX_LINE_CHARACTERS:,} characters, as generated files do")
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


def decode(data: bytes, *, names_its_encoding: bool = False) -> str:
    """A file that names its encoding, as a script or a web page can, may be in any. The detector reads the name."""
    sample, candidates = (data, None) if names_its_encoding else _sample_of(data)
    encoding = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=candidates)["encoding"] or "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise NotTextError(f"is not valid {encoding}; save it as UTF-8") from error
    if "\0" in text:
        raise NotTextError("holds binary data, not text")
    return normalize(text)


def normalize(text: str) -> str:
    """LF line ends, and nothing that UTF-8 cannot hold. Lines and columns stay as they were."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def is_link(place: Path | os.stat_result) -> bool:
    """A symbolic link or a junction. A status must be that of the link itself."""
    try:
        status = os.lstat(place) if isinstance(place, Path) else place
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def _sample_of(data: bytes) -> tuple[bytes, tuple[str, ...]]:
    """What the detector is shown, and what it may answer. It is made for prose, and code would drown a comment."""
    if b"\0" in data or not _OTHER_WORD.search(data):
        return data, _ENCODINGS
    return b" ".join(word for word in data.split() if not word.isascii()), (*_ENCODINGS, *_OTHER_SCRIPTS)
