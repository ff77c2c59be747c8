"""Guess where the cursor will be at the next request, so that its suggestion can be worked out during the pause."""

import re

from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.suggestion import Suggestion

_NEXT_WORD = re.compile(r" *(?:\w+|\S)?")


def likely_next(context: CursorContext, suggestion: Suggestion) -> CursorContext | None:
    """After the suggestion, or without one the model's best next word; and after Enter, if the line ends there."""
    written = suggestion.trace.written
    word = _NEXT_WORD.match(suggestion.trace.written)
    text = suggestion.text or (word[0] if word else "")
    ahead = context.after_typing(text, suggestion.choices[0].replaces if suggestion.choices else 0)
    lines = written.split("\n")
    count = text.count("\n") + 1
    ends_line = len(lines) > count and "\n".join(lines[:count]).split() == text.split()
    if ahead.line_suffix.strip() or not ends_line:
        return ahead if text else None
    is_deeper = context.opens_a_block(context.statement + text) or text.endswith(tuple("([{"))
    return ahead.after_typing(f"\n{indentation(ahead.line_prefix)}{context.indent_unit * is_deeper}")
