"""Snippets from the editor's buffers: the open file around the cursor, and what other files hold unsaved."""

from itertools import islice

from moorline_server.analysis.context import CursorContext
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.languages.workspace import Workspace

# Every line retrieved is ranked at each new line, so these bound the cost of a large file or of many buffers.
_LINES_ABOVE = 1_200
_LINES_BELOW = 600
_UNSAVED_CHUNKS = 30
# The window above starts at a multiple of this, so that it is lexed once and not again at each new line.
_WINDOW_STEP = 200


def around_the_cursor(context: CursorContext) -> list[Snippet]:
    """The text above the cursor's line, then the text below it."""
    first = max(0, context.row - _LINES_ABOVE) // _WINDOW_STEP * _WINDOW_STEP
    below = context.suffix.split("\n", _LINES_BELOW + 1)[1 : _LINES_BELOW + 1]
    return [
        Snippet(context.path, row + 1, row + len(lines), "", "\n".join(lines), Source.OPEN, "similar code in this file")
        for row, lines in ((first, context.lines_above[first:]), (context.row + 1, below))
    ]


def unsaved(context: CursorContext, workspace: Workspace) -> list[Snippet]:
    """Most recently edited first."""
    paths = (path for path in reversed(list(workspace.buffers)) if path != context.path)
    chunks = islice((chunk for path in paths for chunk in workspace.unsaved_chunks(path)), _UNSAVED_CHUNKS)
    return [Snippet.of(chunk, Source.OPEN, "just edited in another open file") for chunk in chunks]
