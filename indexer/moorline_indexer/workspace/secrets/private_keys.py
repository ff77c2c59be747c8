"""Find the body of a PEM or PGP private key, however its lines are quoted, escaped, joined or commented."""

import re
from collections.abc import Iterator

from moorline_indexer.workspace.secrets.values import Finding, Likeness, looks_random

_MARK = re.compile(r"PRIVATE KEY(?: BLOCK)? ?-{4,5}")
_RUN = re.compile(r"\\+[nrt]|-{4,5} ?(?:END|BEGIN)|((?:[A-Za-z0-9+/=]|\\/)+)")
# Between two lines of a key stand quotes, indentation or `.append(`; before the first, headers such as `DEK-Info`.
_MAX_GAP = 300
# Keys are wrapped at 64 characters or more, and no name in code is so long. A shorter run must look random.
_FULL_LINE = 60
_MIN_LINE = 16
# More than the 6,400 characters of an 8,192-bit RSA key, with its quotes and indentation.
_MAX_KEY = 12_000
_LAST_LINE = re.compile(r"""(?:(?<=[\s"'`])|(?<=\\n))(?:[A-Za-z0-9+/=]{3,}|\w=)(?=[\\"'`]|\s*$|\s+-)""", re.MULTILINE)


def private_keys(text: str) -> Iterator[Finding]:
    """A key that lacks its first or its last line, as one half pasted or half deleted does, is found by the other."""
    done = 0
    for mark in _MARK.finditer(text):
        if "END " not in text[max(0, mark.start() - len("END ENCRYPTED ")) : mark.start()]:
            lines = list(_lines_from(text, mark.end()))
        else:
            lines = _lines_up_to(text, max(done, mark.start() - _MAX_KEY), mark.start())
        yield from lines
        done = lines[-1].end if lines and lines[-1].end > mark.end() else mark.end()


def _lines_from(text: str, start: int) -> Iterator[Finding]:
    """Code that only names a key's first and last line has no long run between them, and is left alone."""
    end = start
    while (run := _RUN.search(text, start)) and run.start() - end <= _MAX_GAP and not run[0].startswith("-"):
        if _is_line(run):
            yield _finding(run)
            end = run.end()
        start = run.end()
    if run and run[0].endswith("END") and not text.endswith("-", 0, end):
        yield from _last_lines(text, end, run.start())


def _lines_up_to(text: str, start: int, end: int) -> list[Finding]:
    lines: list[Finding] = []
    for run in reversed(list(_RUN.finditer(text, start, end))):
        if (lines[-1].start if lines else end) - run.end() > _MAX_GAP or run[0].endswith("BEGIN"):
            break
        lines += [_finding(run)] * _is_line(run)
    return [*lines, *_last_lines(text, lines[0].end, end)] if lines else []


def _is_line(run: re.Match[str]) -> bool:
    length = len((run[1] or "").strip("=/"))
    return length >= _FULL_LINE or (length >= _MIN_LINE and looks_random(run[1]))


def _finding(line: re.Match[str]) -> Finding:
    """A short run may be a name, such as `PKCS8RSA2048OAEP`, in code that only mentions a key's first line."""
    return Finding(*line.span(), Likeness.UNMISTAKABLE if len(line[0]) >= _FULL_LINE else Likeness.RANDOM)


def _last_lines(text: str, start: int, end: int) -> Iterator[Finding]:
    """What is left of a key after its last full line can be as short as a word."""
    for line in _LAST_LINE.finditer(text, start, end + 1):
        yield Finding(*line.span(), Likeness.RANDOM)
