"""Offer the import of a name that was just typed or pasted. Only new names are looked up, so most keys cost nothing."""

from collections.abc import Iterator
from itertools import islice

from moorline_indexer.memo import memoised
from moorline_indexer.syntax.languages import language_of, parsed_language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.edits import Edit, start_of_row
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.words import AFTER_A_TARGET, BARE_NAME
from moorline_server.next_edit.context import RuleContext
from moorline_server.next_edit.offer import Offer, Rule

# The user may write this many lines, each an edit, before they pause for long enough to be offered the import.
_RECENT_EDITS = 4
# Each line that is looked at costs a parse of its file.
_MAX_LINES = 6
_REASON = "You wrote a name that this file does not define, and this import brings it."


def offers(context: RuleContext) -> Iterator[Offer]:
    path = context.state.path
    source = context.text_of(path)
    edits = [edit for edit in context.own_edits(_RECENT_EDITS) if edit.path == path and not edit.is_bulk]
    lines = (line for edit in edits if parsed_language_of(path) for line in _lines_with_new_names(context, edit))
    for end, names in islice(lines, _MAX_LINES):
        context.check()
        cursor = CursorContext(path, source[:end], source[end:])
        context.workspace.move_to(cursor, Snapshot(context.state.buffers))
        for statement in context.workspace.semantics_at(cursor).imports_for(cursor.statement, ""):
            if names.intersection(names_in(statement)) and not context.is_dropped(cause := (path, statement)):
                for change in edits_for(path, source, [statement])[:1]:
                    span = start_of_row(source, change.start), start_of_row(source, change.end)
                    yield Offer(Rule.IMPORT, cause, path, source, *span, change.text, f"Add {statement}", _REASON)


def _lines_with_new_names(context: RuleContext, edit: Edit) -> Iterator[tuple[int, set[str]]]:
    """Each line that is the first to read names that are new to the file: where it ends now, and those names."""
    known = _bare_names(edit.path, edit.before)
    last = edit.diff.hunks[-1] if edit.diff.hunks else None
    code = lex(edit.after[: last.new_start + len(last.new)], language_of(edit.path)).code if last else ""
    seen = set[str]()
    for line in edit.diff.lines:
        end = line.new_start + len(line.new or "")
        names = [it for it in BARE_NAME.finditer(code, line.new_start, end) if it[0] not in known and it[0] not in seen]
        seen.update(it[0] for it in names)
        if any(not AFTER_A_TARGET.match(code, it.end(), end) for it in names):
            if (now := context.carry(edit.path, edit.after, line.new_start, end)) is not None:
                yield now + end - line.new_start, {it[0] for it in names}


@memoised(4_000_000)  # the text before each of the recent edits, in a very long file
def _bare_names(path: str, text: str) -> frozenset[str]:
    return frozenset(BARE_NAME.findall(lex(text, language_of(path)).code))
