"""Filters that decide on which line a text of several lines ends."""

import re

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.postprocess.indentation import width_of

_CONTINUES_A_BLOCK = re.compile(r"(?:elif|else|except|finally)\b|[)\]}]|(?:el|ex|fin)$")
_BARE_HEADER = re.compile(r"\s*(?:try|else|finally|do)\s*[:{]\s*")


def cut_at_block_end(text: str, context: CursorContext) -> str:
    """Stop before a line that leaves the block that the cursor is in."""
    return _cut_before_outer_line(text, context, has_siblings=True)


def cut_at_statement_end(text: str, context: CursorContext) -> str:
    """Stop after one statement, with the block that it opens."""
    first = text.partition("\n")[0]
    has_siblings = context.starts_a_block or not context.opens_a_block(context.statement + first)
    return _cut_before_outer_line(text, context, has_siblings=has_siblings)


def drop_header_without_body(text: str, context: CursorContext) -> str:
    """Drop a last line that opens a block. On the cursor's own line it stays, unless it is as bare as `try:`."""
    text = text.rstrip("\n") if text.strip() else text
    while "\n" in text and context.opens_a_block(context.statement + text):
        start = context.lex(context.statement + text[: text.rfind("\n") + 1]).statement - len(context.statement)
        if start <= 0:
            break
        text = text[:start].rstrip()
    is_bare = is_bare_header(text) and not context.line_prefix.strip()
    return "" if is_bare and width_of(context.next_line) <= width_of(context.line_prefix + text) else text


def is_bare_header(line: str) -> bool:
    """Whether a line says nothing but that a block follows, as `try:` does."""
    return _BARE_HEADER.fullmatch(line) is not None


def _cut_before_outer_line(text: str, context: CursorContext, *, has_siblings: bool) -> str:
    first, *others = text.split("\n")
    depth = width_of(context.statement + first)
    offset = len(first)
    for line in others:
        width = width_of(line)
        code = line.strip()
        if code and (width < depth or (width == depth and not (has_siblings or _CONTINUES_A_BLOCK.match(code)))):
            if not context.lex(context.statement + text[: offset + 1]).inside:
                return text[:offset]
        offset += len(line) + 1
    return text
