"""Snippets from what the user has just done: code written in other files, and the text deleted at the cursor."""

from collections.abc import Iterator

from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.recent_work import RecentWork
from moorline_server.completion.retrieval.snippet import Snippet, Source
from moorline_server.languages.workspace import Workspace

# Every line retrieved is ranked at each new line, so these bound the cost of a long session or a large deletion.
_CHUNKS = 10
_DELETED_LINES = 30
# A shorter line, such as `else:` or `return None`, does not tell which chunk was written.
_TELLING_CHARACTERS = 16


def written_elsewhere(recent: RecentWork, workspace: Workspace) -> Iterator[Snippet]:
    """The saved chunks that hold lines just typed or pasted, the latest first."""

    def recency(text: str) -> float:
        lines = (line for line in map(str.strip, text.split("\n")) if len(line) >= _TELLING_CHARACTERS)
        return max((recent.lines.get(line, 0.0) for line in lines), default=0.0)

    chunks = (chunk for path in recent.paths if recent.lines for chunk in workspace.catalog.chunks_of(path))
    written = sorted(((value, it) for it in chunks if (value := recency(it.text))), key=lambda pair: -pair[0])
    for rank, (_, chunk) in enumerate(written[:_CHUNKS]):
        yield Snippet.of(chunk, Source.OPEN, "just written in another file", rank)


def deleted(context: CursorContext, recent: RecentWork) -> Iterator[Snippet]:
    """Masked as a part of the file that held it."""
    if deletion := recent.deletion:
        end = deletion.old_row + min(len(deletion.lines), _DELETED_LINES)
        text = "\n".join(mask_secrets(deletion.edit.before, context.path).split("\n", end)[deletion.old_row : end])
        first, last = deletion.row + 1, deletion.row + end - deletion.old_row
        yield Snippet(context.path, first, last, "", text, Source.OPEN, "just deleted here", is_deleted=True)
