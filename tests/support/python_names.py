"""Ask Python's semantics about a workspace that is written as one text, with no model."""

from moorline_indexer.words import IDENTIFIER
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.semantics import Verdict
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.workspace import Workspace
from support.workspaces import resolver_of, write

SITE = ".venv/lib/python3.13/site-packages"
VENV = "#- .venv/pyvenv.cfg\nversion = 3.13.1\n"


def semantics_of(root, fixture, buffers=None):
    """The semantics at the cursor, and the statement up to it. The cursor is in the last file."""
    write(root, fixture)
    path, _, text = fixture.rpartition("#- ")[2].partition("\n")
    context, workspace = CursorContext(path, *text.split("$0")), Workspace(resolver_of(root))
    workspace.move_to(context, Snapshot(buffers or {}))
    return workspace.semantics_at(context), context.statement


def refused(root, fixture, written):
    """The first name of `written` that is ruled out, whether letter by letter or in the whole text."""
    semantics, statement = semantics_of(root, fixture)
    offset, text = semantics.first_invented(statement, written), statement + written
    for name in IDENTIFIER.finditer(text):
        starts = (name[0][:size] for size in range(1, len(name[0]) + 1) if name.end() > len(statement))
        if any(semantics.verify_prefix(text[: name.start()], start) is Verdict.INVENTED for start in starts):
            return name[0]
        rest = text[name.end() :][:2]
        if name.end() > len(statement) and semantics.verify(text[: name.start()], name[0], rest) is Verdict.INVENTED:
            return name[0]
        if offset is not None and name.end() > len(statement) + offset:
            return name[0]
    return None
