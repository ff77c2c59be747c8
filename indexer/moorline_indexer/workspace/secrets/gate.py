"""The one gate that every text passes before it is stored or sent.

It takes a whole text, since a cut can part a secret from its name, or a key from its header. In code it changes only
strings and comments. A long text is read in pieces whose results are remembered, so a key press costs one piece.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sized
from itertools import dropwhile
from threading import Lock

from cachetools import LRUCache, cached

from moorline_indexer.syntax.components import only_scripts, scripts_in
from moorline_indexer.syntax.languages import Content, Language, language_of
from moorline_indexer.syntax.lexer import Kind, Opened, lex_once
from moorline_indexer.workspace.secrets.assignments import assigned_secrets
from moorline_indexer.workspace.secrets.private_keys import private_keys
from moorline_indexer.workspace.secrets.shapes import shaped_secrets
from moorline_indexer.workspace.secrets.values import Finding, Likeness

MASK = "*"
_HEREDOC = re.compile(r"""<<[<~-]?["']?[A-Z]""")
# A piece of this size is searched in about a millisecond.
_PIECE_CHARACTERS = 4_096
# A value may stand some lines below its name, and so in the next piece.
_OVERLAP_CHARACTERS = 1_024
# Where a line that is longer than a piece is cut. No token, key or escape holds one of these.
_BREAK = re.compile(r"[;, ](?![/*\"'`])")
# Pieces are remembered by their hash, never their text. This is enough for 16 MB of files.
_CACHE_BYTES = 2_000_000
_BYTES_PER_PIECE = 400
_BYTES_PER_FINDING = 150


def mask_secrets(text: str, path: str = "") -> str:
    """The whole text of the file at `path`, with each secret starred out. All else keeps its line and column.

    Without a path the text is taken for prose that may quote code, as a question, a commit or a prompt is.
    """
    language = language_of(path, text)
    is_settings = language.content is Content.SETTINGS
    pieces = list(_pieces(text))
    findings = list(private_keys(text))
    for start, end in pieces:
        found = _search(text[start : _cut_after(text, end + _OVERLAP_CHARACTERS)], is_settings)
        findings += [Finding(start + it.start, start + it.end, it.likeness) for it in found]
    findings.sort()
    if findings and language.template:
        findings = sorted(_outside_scripts_code(text, language, pieces, findings))
    elif findings and language.content is Content.CODE:
        findings = sorted(_outside_code(text, language, pieces, findings))
    parts = []
    done = 0
    for start, end, _ in findings:
        if end > done:
            parts += [text[done:start], MASK * (end - max(start, done))]
            done = end
    return "".join([*parts, text[done:]])


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """A piece ends at a blank line where it can, so that an edit above it does not move its ends."""
    start = 0
    while start < len(text):
        least = start + _PIECE_CHARACTERS
        end = text.find("\n\n", least, least + _PIECE_CHARACTERS) + 1 or _cut_after(text, least)
        yield start, end
        start = end


def _cut_after(text: str, least: int) -> int:
    """The end of that line, or of a part of it if the line is very long."""
    if end := text.find("\n", least, least + _PIECE_CHARACTERS) + 1:
        return end
    found = _BREAK.search(text, least) if least + _PIECE_CHARACTERS < len(text) else None
    return found.end() if found else len(text)


def _by_hash(piece: str, *others: object) -> tuple[object, ...]:
    return hash(piece), len(piece), *others


def _size_of(findings: Sized) -> int:
    return _BYTES_PER_PIECE + _BYTES_PER_FINDING * len(findings)


@cached(LRUCache(_CACHE_BYTES, getsizeof=_size_of), key=_by_hash, lock=Lock())
def _search(piece: str, is_settings: bool) -> tuple[Finding, ...]:
    return (*shaped_secrets(piece), *assigned_secrets(piece, is_settings=is_settings))


def _outside_scripts_code(
    text: str, language: Language, pieces: list[tuple[int, int]], findings: list[Finding]
) -> Iterator[Finding]:
    """A component's scripts are code, and its markup is prose."""
    scripts = scripts_in(text)
    in_scripts = {it for it in findings if any(script.start <= it.start < script.end for script in scripts)}
    yield from (it for it in findings if it not in in_scripts)
    yield from _outside_code(only_scripts(text), language, pieces, sorted(in_scripts))


def _outside_code(
    text: str, language: Language, pieces: list[tuple[int, int]], findings: list[Finding]
) -> Iterator[Finding]:
    """Where a text may hold strings that the lexer does not know, a random value is masked even if it seems code."""
    has_unknown_strings = not language.grammar or (language.has_heredocs and _HEREDOC.search(text))
    has_cut_lines = any(text[end - 1] != "\n" for _, end in pieces[:-1])  # a cut can part a regular expression
    is_sure = Likeness.RANDOM if has_unknown_strings or has_cut_lines else Likeness.UNMISTAKABLE
    yield from (_apart_from_slashes(text, it) for it in findings if it.likeness >= is_sure)
    doubtful = [it for it in findings if it.likeness < is_sure]
    openers = ""
    for start, end in pieces:
        if not doubtful or doubtful[-1].start < start:
            break
        here = doubtful[bisect_left(doubtful, (start,)) : bisect_left(doubtful, (end,))]
        shift = start - len(openers)
        spans = tuple((it.start - shift, it.end - shift) for it in here)
        lengths, openers = _literal_lengths(openers + text[start:end], language, spans)
        for finding, length in zip(here, lengths, strict=True):
            if length:
                yield _apart_from_slashes(text, finding._replace(end=finding.start + length))


@cached(LRUCache(_CACHE_BYTES, getsizeof=lambda result: _size_of(result[0])), key=_by_hash, lock=Lock())
def _literal_lengths(piece: str, language: Language, spans: tuple[tuple[int, int], ...]) -> tuple[list[int], str]:
    """How much of each span's start lies in a string or a comment, and what opens those that the piece ends in."""
    lexed = lex_once(piece, language)
    lengths = [len(code := lexed.code[start:end]) - len(code.lstrip(" ")) for start, end in spans]
    return lengths, "".join(map(_opener_of, dropwhile(lambda it: it.kind is Kind.BRACKET, lexed.opened)))


def _opener_of(opened: Opened) -> str:
    is_f_string = opened.quote is not None and opened.quote.interpolation == "{"
    return "f" * is_f_string + opened.opener + " "


def _apart_from_slashes(text: str, finding: Finding) -> Finding:
    """A star beside a slash would open or close a comment."""
    start, end, likeness = finding
    return Finding(start + text.endswith("/", 0, start), end - text.startswith("/", end), likeness)
