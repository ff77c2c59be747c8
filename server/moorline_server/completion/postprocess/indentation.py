"""Indent a text once, in the file's own unit, wherever the cursor stands and whatever the model is used to."""

import re
from dataclasses import replace

from moorline_indexer.syntax.languages import Blocks
from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext
from moorline_server.completion.suggestion import Choice, Request

# The columns of a tab, and of one level in what most models write.
_TAB = 4
_ENDS_A_FUNCTION = re.compile(r"(?:return|raise|pass)\b|\.\.\.")


def indented(request: Request) -> Request:
    """The request as if the user had typed the indentation that an empty line lacks. `with_indentation` undoes it.

    Indentation can decide which names are in scope, so it must be settled before the model writes.
    """
    missing = _missing_indentation(request.context)
    return replace(request, context=request.context.after_typing(missing)) if missing else request


def with_indentation(choice: Choice, request: Request) -> Choice:
    """A choice for `indented(request)`, as one for `request`. It replaces the indentation after the cursor."""
    context = request.context
    if context.line_prefix.strip() or context.line_suffix.strip():
        return choice
    text = _missing_indentation(context) + choice.text
    repeated = min(len(indentation(text)), len(context.line_suffix))
    return replace(choice, text=text, replaces=repeated if request.may_replace else 0)


def fit_indentation(text: str, context: CursorContext) -> str:
    """Put the first line at a level that is open at the cursor, and indent later lines in the file's own unit."""
    first, *others = text.split("\n")
    base = indentation(context.line_prefix + first)
    unit = context.indent_unit if others or text[:1].isspace() else ""
    widths = [width_of(base)]
    if not context.line_prefix.strip() and not context.lexed.inside and base != context.line_prefix:
        base = _level_for(base, context) if context.line_prefix else _in_units(base, unit)
        first = base[len(context.line_prefix) :] + first.lstrip(" \t") if first.strip() else ""
    lines = [first]
    for line in others:
        width = width_of(line)
        lexed = context.lex(context.statement + "\n".join([*lines, ""]))
        is_continuation = any(it.opener in "([" for it in lexed.opened[-1:])
        is_aligned = is_continuation and ("\t" in indentation(line)) == (unit == "\t")
        if not line.strip() or width < widths[0] or lexed.inside or is_aligned:
            lines.append(line if line.strip() else "")
        else:
            widths = [*(outer for outer in widths if outer < width), width]
            lines.append(base + unit * (len(widths) - 1) + line.lstrip(" \t"))
    return "\n".join(lines)


def width_of(line: str) -> int:
    """The columns of a line's indentation."""
    return len(indentation(line).expandtabs(_TAB))


def _missing_indentation(context: CursorContext) -> str:
    """The least that the cursor's line needs, if it is empty. The model may add more."""
    typed = context.line_prefix
    if (typed + context.line_suffix).strip() or context.statement != typed:
        return ""
    levels = [level for level in context.indentation_levels if level.startswith(typed)]
    if context.language.blocks is Blocks.INDENTED and levels and levels[-1] != typed:
        levels = _in_the_new_block(levels, context) or _in_the_function(levels, context) or levels
    return levels[0][len(typed) :] if levels else ""


def _in_the_new_block(levels: list[str], context: CursorContext) -> list[str]:
    """The levels inside the block that the line above opens, if it opens one."""
    above = context.text_above.rstrip().rpartition("\n")[2]
    return [it for it in levels if len(it) > len(indentation(above))] if context.opens_a_block(above) else []


def _in_the_function(levels: list[str], context: CursorContext) -> list[str]:
    """The levels in the body of the function above the cursor, unless that function looks finished."""
    function = context.after_typing(levels[-1][len(context.line_prefix) :]).function
    if function is None:
        return []
    outside = len(indentation(context.lines_above[function.row]))
    body = [level for level in levels if len(level) > outside]
    written = context.text_above.rstrip()
    blank_lines = context.text_above.count("\n", len(written)) - 1
    has_returned = _ENDS_A_FUNCTION.match(written.rpartition("\n")[2].removeprefix(body[0]))
    # One blank line parts two methods, and two part two functions.
    is_finished = has_returned or blank_lines >= (1 if outside else 2)
    is_chosen = context.line_prefix != "" and context.line_prefix in levels
    return [] if is_finished and (is_chosen or len(indentation(context.next_line)) <= outside) else body


def _level_for(written: str, context: CursorContext) -> str:
    """The deepest open level that the user's indentation and the model's reach together."""
    typed = context.line_prefix
    if written == typed + " " and typed in context.indentation_levels:  # a model's words come with a space before them
        return typed
    levels = (it for it in context.indentation_levels if it.startswith(typed) and width_of(it) <= width_of(written))
    return max(levels, key=len, default=typed)


def _in_units(written: str, unit: str) -> str:
    """For a line that the user has not indented at all."""
    return written if written == unit * (len(written) // len(unit)) else unit * round(width_of(written) / _TAB)
