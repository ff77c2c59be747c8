"""Offer the import of a name that was just typed or pasted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from moorline_indexer.syntax.languages import parsed_language_of
from moorline_indexer.syntax.lexer import lex
from moorline_indexer.words import IDENTIFIER, WORD_CHARACTER, names_in
from moorline_server.analysis.context import CursorContext
from moorline_server.analysis.edits import Edit
from moorline_server.analysis.snapshot import Snapshot
from moorline_server.languages.imports import edits_for
from moorline_server.languages.workspace import Workspace
from moorline_server.next_edit.offer import Offer, Rule
from moorline_server.next_edit.scene import Scene

# The user may write this many lines, each an edit, before they pause for long enough to be offered the import.
_RECENT_EDITS = 4
# Each line that is looked at costs a parse of its file.
_MAX_LINES = 6
_BARE_NAME = re.compile(rf"(?<!{WORD_CHARACTER})(?<!\.){IDENTIFIER.pattern}")
_ASSIGNED = re.compile(r" *(?:=(?![=>])|:[ =])")


@dataclass
class ImportRule:
    """Only names that are new to the file are looked up, so most requests resolve nothing."""

    workspace: Workspace

    def offers(self, scene: Scene) -> Iterator[Offer]:
        path = scene.request.path
        source = scene.text_of(scene.request.path)
        edits = [edit for edit in scene.own_edits(_RECENT_EDITS) if edit.path == path]
        ends = [(edit, *line) for edit in edits for line in _lines_with_new_names(scene, edit)]
        for edit, end, names in ends[:_MAX_LINES]:
            scene.check()
            context = CursorContext(path, source[:end], source[end:])
            self.workspace.move_to(context, Snapshot(scene.request.buffers))
            for statement in self.workspace.semantics_at(context).imports_for(context.statement, ""):
                if names.intersection(names_in(statement)) and not scene.is_dropped((path, statement)):
                    yield from _offers_of(edit, source, statement)


def _lines_with_new_names(scene: Scene, edit: Edit) -> Iterator[tuple[int, set[str]]]:
    """Where each line ends now, with its new names."""
    for start, end, names in _new_names(edit):
        if (now := scene.carry(edit.path, edit.after, start, end)) is not None:
            yield now + end - start, names


@lru_cache(maxsize=2 * _RECENT_EDITS)
def _new_names(edit: Edit) -> list[tuple[int, int, set[str]]]:
    """The span of each line that is the first to read names that are new to the file, with those names."""
    if (language := parsed_language_of(edit.path)) is None:
        return []
    known = set(_BARE_NAME.findall(lex(edit.before, language).code))
    code = lex(edit.after, language).code
    found = []
    for line in edit.diff.lines:
        end = line.new_start + len(line.new or "")
        names = [it for it in _BARE_NAME.finditer(code, line.new_start, end) if it[0] not in known]
        known.update(it[0] for it in names)
        if any(not _ASSIGNED.match(code, it.end(), end) for it in names):
            found.append((line.new_start, end, {it[0] for it in names}))
    return found


def _offers_of(edit: Edit, source: str, statement: str) -> Iterator[Offer]:
    lines = source.split("\n")
    for change in edits_for(edit.path, source, [statement])[:1]:
        start, end = (min(len(source), sum(map(len, lines[:row])) + row) for row in (change.start, change.end))
        reason = "You wrote a name that this file does not define, and this import brings it."
        label = f"Add {statement}"
        yield Offer(Rule.IMPORT, (edit.path, statement), edit.path, source, start, end, change.text, label, reason)
