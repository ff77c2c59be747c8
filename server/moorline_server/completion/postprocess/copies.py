"""The filter against a line that is there already.

A small model likes to answer a list of alike lines with one of them. Real code repeats lines too, but nearly always
with something else between them: only about one real line in a thousand is a copy by the rule here.
"""

import re
from collections.abc import Iterable

from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext

# Lines as short as `)` or `pass` repeat for good reasons.
_TRIVIAL_LINE = 5
# A line further away than this is out of sight, and no neighbour.
_NEIGHBOURS = 12
# Rows of data, and calls that pass nothing, are repeated on purpose: `(0, 1),`, `out.newline()`, `lines.append("")`.
_MEANT_TWICE = re.compile(r"""[^A-Za-z]*|[\w. ]+\(["']*\);?""")
_CALLEE = re.compile(r"[\w.]+[(\[]")
_GIVES_A_VALUE = re.compile(r"""[\w.,\[\]"' ]+(?::?=(?!=)|: )""")
# What an editor may have put after the cursor, or a model may not have written yet.
_LINE_END = " \t)]}\"'`,;"


def cut_at_repetition(text: str, context: CursorContext) -> str:
    """Stop before a line that copies a neighbour, or that says again what was just written."""
    lines = text.split("\n")
    written = list[str]()
    for number, line in enumerate([context.line_prefix + lines[0], *lines[1:]]):
        is_repeated = line.strip() in map(str.strip, written) or _is_a_neighbour(line, written, context)
        if is_repeated and len(line.strip()) > _TRIVIAL_LINE and lines[number].strip():
            return "\n".join(lines[:number])
        written.append(line)
    return text


def is_a_copy(text: str, context: CursorContext) -> bool:
    """Whether the first line of `text` makes the cursor's line a copy of a neighbour."""
    line = context.line_prefix + text.partition("\n")[0]
    return bool(line.strip()) and _is_a_neighbour(line, [], context)


def may_become_a_copy(text: str, context: CursorContext) -> bool:
    """Whether a text that is still growing has so far only spelled the start of a line below."""
    begun = (context.line_prefix + text).strip()
    below = (line for line in [context.next_line, *context.lines_below[:_NEIGHBOURS]] if line.strip().startswith(begun))
    return any(_is_a_neighbour(line, [], context) for line in below)


def _is_a_neighbour(line: str, written: list[str], context: CursorContext) -> bool:
    """Whether `line`, which follows the `written` ones, is the next line or stands in the same list of alike lines."""
    if line.strip() == context.next_line.strip():
        return True
    above = reversed(context.lines_above[-_NEIGHBOURS:] + written)
    return _is_listed(line, above) or _is_listed(line, context.lines_below[:_NEIGHBOURS])


def _is_listed(line: str, others: Iterable[str]) -> bool:
    """Whether `line` is among `others`, with only lines of its own kind before it."""
    for other in filter(str.strip, others):
        if other.rstrip(_LINE_END) == line.rstrip(_LINE_END):
            return not _MEANT_TWICE.fullmatch(other.strip())
        if indentation(other) != indentation(line) or not _are_alike(line.strip(), other.strip()):
            break
    return False


def _are_alike(line: str, other: str) -> bool:
    """Whether both start with one word, call one function, or give a name a value."""
    callee = _CALLEE.search(line)
    if line.split()[:1] == other.split()[:1] or (callee and callee[0] in other):
        return True
    return bool(_GIVES_A_VALUE.match(line) and _GIVES_A_VALUE.match(other))
