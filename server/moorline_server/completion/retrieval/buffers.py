"""Snippets from the editor: the open file around the cursor, unsaved code, and what was just written or deleted."""

from collections.abc import Iterator
from itertools import islice

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.languages.workspace import Workspace

# Every line retrieved is ranked at each new line, so these bound the cost of a large file or a long session.
_LINES_ABOVE = 1_200
_LINES_BELOW = 600
_UNSAVED_CHUNKS = 30
_WRITTEN_CHUNKS = 10
_DELETED_LINES = 30
# A shorter line, such as `else:` or `return None`, does not tell which chunk was written.
_TELLING_CHARACTERS = 16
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


def written_elsewhere(recent: RecentWork, workspace: Workspace) -> Iterator[Snippet]:
    """The saved chunks that hold lines just typed or pasted, the latest first."""

    def recency(text: str) -> float:
        lines = (line for line in map(str.strip, text.split("\n")) if len(line) >= _TELLING_CHARACTERS)
        return max((recent.lines.get(line, 0.0) for line in lines), default=0.0)

    chunks = (chunk for path in recent.paths if recent.lines for chunk in workspace.catalog.chunks_of(path))
    written = sorted(((value, it) for it in chunks if (value := recency(it.text))), key=lambda pair: -pair[0])
    for rank, (_, chunk) in enumerate(written[:_WRITTEN_CHUNKS]):
        yield Snippet.of(chunk, Source.OPEN, "just written in another file", rank)


def deleted(context: CursorContext, recent: RecentWork) -> Iterator[Snippet]:
    """Masked as a part of the file that held it."""
    if deletion := recent.deletion:
        end = deletion.old_row + min(len(deletion.lines), _DELETED_LINES)
        text = "\n".join(mask_secrets(deletion.edit.before, context.path).split("\n", end)[deletion.old_row : end])
        last = deletion.row + end - deletion.old_row
        yield Snippet(context.path, deletion.row + 1, last, "", text, Source.OPEN, "just deleted here", is_deleted=True)
