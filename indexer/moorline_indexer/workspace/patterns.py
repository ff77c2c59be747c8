"""Gitignore patterns. They are matched by dulwich, which follows git's own `wildmatch`."""

import codecs
import contextlib
import os
import re
from pathlib import Path
from threading import Lock

from cachetools import LRUCache, cached
from dulwich.ignore import Pattern
from dulwich.wildmatch import MalformedPattern

from moorline_indexer.workspace.reading import UnreadableError, decode, read_bytes

# Enough for the ignore files above every open buffer, and for a scan, which finishes one folder before the next.
_CACHE_BYTES = 4_000_000
# A compiled pattern takes about this many times the size of its line, and an empty file takes some room too.
_BYTES_PER_BYTE = 50
_BYTES_PER_FILE = 500
# Git drops the spaces that end a line, unless a backslash escapes them.
_WITHOUT_TRAILING_SPACES = re.compile(rb"(?:\\.?|[^\\ ]| +(?=[^ ]))*+", re.DOTALL)


class Patterns:
    """The patterns of one ignore file or setting. They match paths relative to its folder."""

    def __init__(self, text: bytes, ignore_case: bool, problem: str = "") -> None:
        self.text = text
        self.problem = problem  # why the file's own patterns are not known, as a message for the user
        self._patterns: list[Pattern] = []
        # Only the one CR before a line's LF is dropped: `Icon\r` is the name of a file on a Mac.
        for line in re.split(rb"\r?\n", text.removeprefix(codecs.BOM_UTF8) + b"\n"):
            if (kept := _WITHOUT_TRAILING_SPACES.match(line)) and _is_pattern(kept[0]):
                with contextlib.suppress(MalformedPattern):  # git passes over these too
                    self._patterns.append(Pattern(kept[0], ignore_case))

    @classmethod
    def unknown(cls, file: Path, reason: str) -> "Patterns":
        """For a file that cannot be read. It might match anything, so it matches everything."""
        return cls(b"*", False, f"{file} {reason}, so nothing that it might cover is read. Mend or remove it.")

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def ignores(self, path: str, *, is_folder: bool) -> bool | None:
        """What the last pattern that matches says, or None if none does. The folders above are not looked at."""
        name = os.fsencode(path)
        return next((it.is_exclude for it in reversed(self._patterns) if it.matches(name, is_folder)), None)


def read_patterns(file: Path, *, ignore_case: bool, is_gits: bool = True) -> Patterns:
    """A file that is missing has none. Git compares its own files' bytes, in whatever encoding they are."""
    if not os.path.lexists(file) or file.is_char_device():
        return patterns_in(b"", ignore_case)
    try:
        data = read_bytes(file)
        # Git cannot read the UTF-16 that PowerShell's `>` writes, but its author meant those files to stay private.
        return patterns_in(data if is_gits and b"\0" not in data else decode(data).encode(), ignore_case)
    except UnreadableError as error:
        return Patterns.unknown(file, str(error))


@cached(LRUCache(_CACHE_BYTES, getsizeof=lambda it: _BYTES_PER_FILE + _BYTES_PER_BYTE * len(it.text)), lock=Lock())
def patterns_in(text: bytes, ignore_case: bool) -> Patterns:
    return Patterns(text, ignore_case)


def _is_pattern(line: bytes) -> bool:
    ends_in_half_an_escape = (len(line) - len(line.rstrip(b"\\"))) % 2
    return bool(line) and not line.startswith(b"#") and not ends_in_half_an_escape
