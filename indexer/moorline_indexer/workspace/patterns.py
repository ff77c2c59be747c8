"""Gitignore patterns. They are matched by dulwich, which follows git's own `wildmatch`."""

import codecs
import contextlib
import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from dulwich.ignore import Pattern
from dulwich.wildmatch import MalformedPattern

from moorline_indexer.workspace.reading import UnreadableError, decode, read_bytes

# Enough for the ignore files above every open buffer, and for a scan, which finishes one folder before the next.
_REMEMBERED_FILES = 256
# Git drops the spaces that end a line, unless a backslash escapes them.
_WITHOUT_TRAILING_SPACES = re.compile(rb"(?:\\.?|[^\\ ]| +(?=[^ ]))*+", re.DOTALL)


class Patterns:
    """The patterns of one ignore file or setting. They match paths relative to its folder."""

    def __init__(self, lines: Iterable[bytes], *, ignore_case: bool) -> None:
        self._patterns: list[Pattern] = []
        for line in lines:
            if (kept := _WITHOUT_TRAILING_SPACES.match(line)) and _is_pattern(kept[0]):
                with contextlib.suppress(MalformedPattern):  # git passes over these too
                    self._patterns.append(Pattern(kept[0], ignore_case))

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def ignores(self, path: str, *, is_folder: bool) -> bool | None:
        """What the last pattern that matches says, or None if none does. The folders above are not looked at."""
        name = os.fsencode(path)
        return next((it.is_exclude for it in reversed(self._patterns) if it.matches(name, is_folder)), None)


def read_patterns(file: Path, *, ignore_case: bool) -> Patterns:
    """A file that is missing or cannot be read has none."""
    try:
        data = read_bytes(file)
        # Git cannot read the UTF-16 that PowerShell's `>` writes, but its author meant those files to stay private.
        return patterns_in(decode(data).encode() if data.startswith(codecs.BOM_UTF16_LE) else data, ignore_case)
    except UnreadableError:
        return patterns_in(b"", ignore_case)


@lru_cache(maxsize=_REMEMBERED_FILES)
def patterns_in(data: bytes, ignore_case: bool) -> Patterns:
    """Only the one CR before a line's LF is dropped: `Icon\\r` is the name of a file on a Mac."""
    return Patterns(re.split(rb"\r?\n", data.removeprefix(codecs.BOM_UTF8) + b"\n"), ignore_case=ignore_case)


def _is_pattern(line: bytes) -> bool:
    ends_in_half_an_escape = (len(line) - len(line.rstrip(b"\\"))) % 2
    return bool(line) and not line.startswith(b"#") and not ends_in_half_an_escape
