"""Fit the brackets and quotes of a text to those that stand before and after the cursor."""

import re
from collections.abc import Iterator

from moorline_indexer.syntax.lexer import CLOSER_OF, Kind, indentation
from moorline_server.analysis.context import CursorContext

_BRACKET = re.compile(r"[()\[\]{}]")
_CLOSER = re.compile(r"""[)\]}"'`]""")


def match_closers(text: str, context: CursorContext, *, may_replace: bool) -> tuple[str, int, int]:
    """Match the closers in `text` with the brackets and quotes that are open at the cursor.

    A closer that stands next on the line is typed over, as an editor would. The text is cut before one that stands
    further on, or that closes nothing. Returns the text, the length of the line's rest that it replaces, and the
    offset in the text after the last closer that it typed over.
    """
    rest = context.line_suffix
    wanted = context.open_closers
    closings = list(_closings(text, context))
    if not closings:
        return text, 0, 0
    on_this_line = sum(len(closer) for _, closer in _closings(rest, context))
    line_start = len(context.statement) - len(context.line_prefix)
    # What the user opened before other code, and so without the editor closing it, is the text's to close.
    unclosed_here = sum(len(it.closer) for it in context.lexed.opened if it.offset >= line_start) - on_this_line
    unclosed = len(wanted) - on_this_line - context.closers_below - _quotes_below(context)
    closed = replaced = end = 0
    for offset, closer in closings:
        is_next = rest[replaced:].lstrip().startswith(closer)
        is_missing = closed < min(unclosed, unclosed_here) or (unclosed_here > closed and bool(on_this_line))
        if not closer or not wanted.startswith(closer, closed):
            return text[:offset], replaced, end
        if is_next and not is_missing and may_replace:
            replaced = rest.index(closer, replaced) + len(closer)
            end = offset + len(closer)
        elif is_missing or (unclosed > 0 and not is_next):
            unclosed -= 0 if is_missing else len(closer)
        else:
            return text[:offset], replaced, end
        closed += len(closer)
    return text, replaced, end


def left_open(text: str, context: CursorContext) -> str:
    """The closers of the strings and brackets that `text` itself opens and does not close."""
    opened = context.lex(context.statement + text).opened
    return "".join(it.closer for it in reversed(opened) if it.offset >= len(context.statement) and it.closer)


def unbalances(text: str, replaces: int, context: CursorContext) -> bool:
    """Whether `text` opens a bracket or a string that neither it nor the rest of the line closes.

    No editor pairs up accepted text, and a closer in the text would put the cursor past it. So a text that was not
    asked for ends before such a bracket, and the user types that.
    """
    if not left_open(text, context):
        return False
    rest = context.line_suffix[replaces:]
    was_open = context.lex(context.statement + context.line_suffix).closers
    return len(context.lex(context.statement + text + rest).closers) > len(was_open)


def has_spare_closers(context: CursorContext) -> bool:
    """Whether the rest of the line closes a bracket or a string that is not open yet."""
    rest = context.line_suffix
    closers = _CLOSER.findall(rest) if context.only_closers_follow else [it for _, it in _closings(rest, context)]
    return not context.open_closers.startswith("".join(closers))


def close_what_is_open(text: str, context: CursorContext) -> str:
    """Close what `text` leaves open, and the cursor's own string if nothing after the cursor closes it."""
    whole = context.statement + text
    lexed = context.lex(whole)
    if lexed.is_in_comment or (has_spare_closers(context) and not left_open(text + context.line_suffix, context)):
        return text
    for opened in reversed(lexed.opened):
        is_own_string = opened.quote and not opened.quote.is_multiline and opened.closer not in context.line_suffix
        if opened.offset >= len(context.statement) or is_own_string:
            is_hanging = opened.kind is Kind.BRACKET and whole.startswith("\n", opened.offset + 1)
            text += "\n" + indentation(whole[whole.rfind("\n", 0, opened.offset) + 1 :]) if is_hanging else ""
            text += opened.closer
    return text


def _closings(text: str, context: CursorContext) -> Iterator[tuple[int, str]]:
    """Where `text` closes what was open at the cursor, and with what. An empty closer is one of the wrong kind."""
    start = len(context.statement)
    lexed = context.lex(context.statement + text)
    quotes = {it.offset: it.closer for it in context.lexed.opened if it.kind is Kind.STRING}
    strings = (it for it in lexed.spans if it.is_closed and it.start in quotes and it.end > start)
    found = [(max(start, it.end - len(quotes[it.start])), quotes[it.start]) for it in strings]
    own: list[str] = []
    for bracket in _BRACKET.finditer(lexed.code, start):
        if bracket[0] in CLOSER_OF:
            own.append(CLOSER_OF[bracket[0]])
        elif not own:
            found.append((bracket.start(), bracket[0]))
        elif own.pop() != bracket[0]:
            found.append((bracket.start(), ""))
    return ((offset - start, closer) for offset, closer in sorted(found))


def _quotes_below(context: CursorContext) -> int:
    """The length of the closer of the cursor's string, if a later line holds it."""
    inside = context.lex(context.statement + context.line_suffix).inside
    is_long = inside and inside.quote and inside.quote.is_multiline and inside.offset < len(context.statement)
    return len(inside.closer) if inside and is_long and context.suffix.count(inside.closer) % 2 else 0
