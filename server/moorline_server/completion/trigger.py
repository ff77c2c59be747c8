"""Where Moorline suggests without being asked."""

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.suggestion import Request

_WAITS = "where Moorline waits to be asked, unless `in_comments` is set"


def reason_for_silence(request: Request) -> str:
    """Why a request gets no suggestion here. Empty if it gets one."""
    context = request.context
    if request.is_explicit:
        return ""
    if context.lexed.is_in_comment and not request.in_comments:
        return f"The cursor is in a comment, {_WAITS}."
    if is_in_prose(context.statement, context) and not request.in_comments:
        return f"The cursor is in the middle of a string of prose, {_WAITS}."
    return "" if context.prefix.strip() else "Nothing stands before the cursor yet."


def is_in_prose(statement: str, context: CursorContext) -> bool:
    """Whether `statement` ends in a string that is neither a key or a path, nor a value that the file already holds."""
    if not (inside := context.lex(statement).inside):
        return False
    literal = statement[inside.offset :]
    if len(literal[len(inside.opener) :].lstrip().split(" ")) == 1 and "\n" not in literal.rstrip():
        return False
    return literal not in context.text_above and literal not in context.suffix
