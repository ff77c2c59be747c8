"""The filter that keeps a file's own indentation, whatever the model is used to."""

from moorline_indexer.syntax.lexer import indentation
from moorline_server.analysis.context import CursorContext

# The columns of a tab, and of one level in what most models write.
_TAB = 4


def fit_indentation(text: str, context: CursorContext) -> str:
    """Keep the indentation that the user typed, and indent later lines in the file's own unit."""
    first, *others = text.split("\n")
    base = indentation(context.line_prefix + first)
    unit = context.indent_unit if others or text[:1].isspace() else ""
    widths = [width_of(context.line_prefix + first)]
    if not context.line_prefix.strip() and not context.lexed.inside and base != context.line_prefix:
        base = context.line_prefix or _in_units(base, unit)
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


def _in_units(written: str, unit: str) -> str:
    """For a line that the user has not indented at all."""
    return written if written == unit * (len(written) // len(unit)) else unit * round(width_of(written) / _TAB)
