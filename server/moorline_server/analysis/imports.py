"""Where an accepted suggestion's imports go."""

from collections.abc import Sequence

from moorline_indexer.syntax.languages import PYTHON, language_of
from moorline_indexer.syntax.parsing import UnparsableError, last_row, parse
from moorline_server.analysis.go.import_placement import go_import_edits
from moorline_server.analysis.line_edit import LineEdit
from moorline_server.analysis.python.import_placement import python_import_edits
from moorline_server.analysis.typescript.import_placement import typescript_import_edits

# By the family of the language.
_PLACEMENTS = {"python": python_import_edits, "js": typescript_import_edits, "go": go_import_edits}
_IMPORTS = ("import_statement", "import_from_statement", "future_import_statement")


def edits_for(path: str, text: str, statements: Sequence[str]) -> list[LineEdit]:
    """The edits that give a file these imports, top down. None is added twice."""
    place = _PLACEMENTS.get(language_of(path, text).family)
    return place(path, text, statements) if place else []


def insertion_for(path: str, text: str, statements: Sequence[str]) -> tuple[int, str]:
    """The row and the lines to insert there: after the imports at the top, or the docstring. None is added twice."""
    lines = text.split("\n")
    new = "".join(statement + "\n" for statement in statements if statement not in lines)
    try:
        nodes = parse(text, PYTHON, being_edited=True).root_node.named_children
    except UnparsableError:
        nodes = []
    row, has_imports, has_code = 0, False, False
    for node in nodes:
        is_docstring = not has_code and node.type == "expression_statement" and node.children[0].type == "string"
        if node.type in _IMPORTS or is_docstring:
            row, has_imports, has_code = last_row(node) + 1, not is_docstring, True
        elif node.type != "comment":
            break
        elif not has_code and node.start_point[0] == row:
            row += 1
    if new and not has_imports:
        is_followed_closely = row < len(lines) and bool(lines[row].strip())
        new = "\n" * bool(row) + new + "\n" * is_followed_closely
    return row, new
