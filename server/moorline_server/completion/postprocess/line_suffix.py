"""Fit a text to the rest of the cursor's line, so that accepting it never doubles anything."""

import re

from moorline_indexer.words import is_word_character
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.postprocess.closers import has_spare_closers, left_open, match_closers, unbalances
from moorline_server.completion.postprocess.rewrites import cut_at_rewrite

_IN_A_TAG = re.compile(r"<[A-Za-z](?:[^<>]|=>)*\Z")
_TAG_END = re.compile(r"(?<!=)/?>")
_LEXEME_START = re.compile(r"(?<!\w)\w|\W|^")


def cut_at_tag_end(text: str, context: CursorContext) -> str:
    """Between a tag's name and its `>`, write attributes only."""
    if _TAG_END.match(context.line_suffix.lstrip()) and _IN_A_TAG.search(context.lexed.code):
        code = context.lex(context.statement + text).code
        ends = (it.start() - len(context.statement) for it in _TAG_END.finditer(code, len(context.statement)))
        return next((text[:end] for end in ends if not left_open(text[:end], context)), text)
    return text


def fit_line_suffix(text: str, context: CursorContext, *, may_replace: bool) -> tuple[str, int]:
    """The text, and how many characters after the cursor it replaces.

    Closers and punctuation that it repeats are replaced, so that the cursor ends up past them. Other code that it
    repeats or rewrites is left out. It goes on to further lines only once nothing is left of this one.
    """
    rest = context.line_suffix.rstrip()
    if not context.only_closers_follow or has_spare_closers(context):
        text = text.partition("\n")[0]
        if text.endswith(rest):  # then the line comes out just as the model wrote it
            return text.removesuffix(rest), 0
    text, replaced, closed_at = match_closers(text, context, may_replace=may_replace)
    if not rest[replaced:]:
        return text, replaced
    line = text[: end if (end := text.find("\n", closed_at)) >= 0 else None]
    start = _start_of_repetition(line, closed_at, rest[replaced:], context)
    if start is not None and context.only_closers_follow and may_replace:
        tail = line[start:].strip()
        replaced = rest.index(tail, replaced) + len(tail)
        return text if replaced == len(rest) else line, replaced
    if start is not None:
        keeps_the_space = not rest[replaced].isspace()
        line = line[: len(line) - len(line[start:].lstrip()) if keeps_the_space else start]
    comment = context.language.comment
    if context.only_closers_follow or (closed_at and comment and rest[replaced:].lstrip().startswith(comment)):
        return line, replaced
    if closed_at:  # a model that writes a closer which stands there already has overlooked what follows it, too
        return line[:closed_at] if start is None else line, replaced
    return cut_at_rewrite(line, rest, context), replaced


def _start_of_repetition(line: str, begin: int, rest: str, context: CursorContext) -> int | None:
    """The first place in `line` from which it says what `rest` says."""
    may_be_in_a_word = is_word_character(rest[0])
    rest = rest.lstrip()
    starts = range(begin, len(line)) if may_be_in_a_word else (it.start() for it in _LEXEME_START.finditer(line, begin))
    for start in starts:
        tail = line[start:].strip()
        ends_in_rest = rest.startswith(tail) and not re.fullmatch(r"\w\w", rest[len(tail) - 1 : len(tail) + 1])
        # A comma or a colon in the middle of a text is no sign that it repeats one.
        goes_past_rest = tail.startswith(rest) and not context.only_closers_follow
        if tail and (ends_in_rest or goes_past_rest) and _can_end(line[:start], context):
            return start
    return None


def _can_end(text: str, context: CursorContext) -> bool:
    """Whether `text` leaves nothing open, or the rest of the line has a closer to spare for it."""
    if not left_open(text, context) or has_spare_closers(context):
        return True
    # A closer after other code can pass for the block's, or for part of a string, until `text` has opened its bracket.
    return not context.only_closers_follow and not unbalances(text, 0, context)
