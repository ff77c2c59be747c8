"""Where an accepted suggestion's imports go."""

from collections.abc import Sequence

from moorline_indexer.syntax.languages import language_of
from moorline_server.analysis.line_edit import LineEdit
from moorline_server.languages.go.import_placement import go_import_edits
from moorline_server.languages.python.import_placement import python_import_edits
from moorline_server.languages.typescript.import_placement import typescript_import_edits

# By the family of the language.
_PLACEMENTS = {"python": python_import_edits, "js": typescript_import_edits, "go": go_import_edits}


def edits_for(path: str, text: str, statements: Sequence[str]) -> list[LineEdit]:
    """The edits that give a file these imports, top down. None is added twice."""
    place = _PLACEMENTS.get(language_of(path, text).family)
    return place(path, text, statements) if place else []
