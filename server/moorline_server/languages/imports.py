"""The edits that add imports to a file. None holds a secret or a mask, and none rewrites a line that holds a secret."""

from collections.abc import Sequence

from moorline_indexer.syntax.languages import language_of
from moorline_indexer.workspace.secrets import mask_secrets
from moorline_server.analysis.edits import LineEdit, edits_between
from moorline_server.languages.registry import support_for


def edits_for(path: str, text: str, statements: Sequence[str]) -> list[LineEdit]:
    """Top down. No import is added twice."""
    with_imports = support_for(language_of(path, text)).with_imports
    # A statement is often copied from the index, where a password in a module's URL is starred out.
    statements = [it for it in statements if "**" not in mask_secrets(it, path)]
    if not (edits := edits_between(text, with_imports(path, text, statements))):
        return []
    lines = text.split("\n")
    masked = mask_secrets(text, path).split("\n")
    if secret_rows := {row for it in edits for row in range(it.start, it.end) if lines[row] != masked[row]}:
        hidden = "\n".join("" if row in secret_rows else line for row, line in enumerate(lines))
        edits = edits_between(hidden, with_imports(path, hidden, statements))
    return [it for it in edits if lines[it.start : it.end] == masked[it.start : it.end]]
