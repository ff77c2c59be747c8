"""Definitions, references and workspace symbols. They run on a thread of their own, and never need a model."""

from collections.abc import Callable, Iterable
from functools import cache, partial

from lsprotocol import types

from moorline_indexer.graph.definitions import definitions_at, go_to
from moorline_indexer.graph.links import Graph
from moorline_indexer.graph.symbols import find_symbols
from moorline_indexer.languages.interface import Location
from moorline_indexer.languages.resolver import Resolver
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.positions import units_of
from moorline_server.session.documents import View
from moorline_server.session.project import Project

# From a path, a line and a column to the places that they lead to.
_Finder = Callable[[Resolver, str, int, int], Iterable[Location]]
# An editor's list shows a screenful, and asks again at each letter.
_MAX_SYMBOLS = 200
# Each definition or candidate costs a pass over every file that spells its name.
_MAX_TARGETS = 8
_KINDS = {
    "class": types.SymbolKind.Class,
    "function": types.SymbolKind.Function,
    "method": types.SymbolKind.Method,
    "attribute": types.SymbolKind.Field,
    "constant": types.SymbolKind.Constant,
    "variable": types.SymbolKind.Variable,
}


async def definition(editor: Editor, params: types.DefinitionParams) -> list[types.Location]:
    return await _find_at_cursor(editor, params, go_to)


async def references(editor: Editor, params: types.ReferenceParams) -> list[types.Location]:
    """Those that match by name only come after the exact ones."""

    def find(resolver: Resolver, path: str, line: int, column: int) -> Iterable[Location]:
        graph = Graph(resolver)
        targets = definitions_at(resolver, path, line, column).places[:_MAX_TARGETS]
        uses = sorted((use for target in targets for use in graph.uses(target)), key=lambda use: not use.is_exact)
        return dict.fromkeys([*(targets if params.context.include_declaration else ()), *(it.at for it in uses)])

    return await _find_at_cursor(editor, params, find)


async def symbols(editor: Editor, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    def find(project: Project, resolver: Resolver) -> list[types.SymbolInformation]:
        stored = find_symbols(project.catalog, resolver.sources.buffers, params.query, _MAX_SYMBOLS)
        places = (Location.of_symbol(it.path, it.symbol) for it in stored)
        return [
            types.SymbolInformation(
                location=location,
                name=it.symbol.name,
                kind=_KINDS[it.symbol.kind],
                container_name=it.symbol.owner or None,
            )
            for it, location in zip(stored, _locations(editor, project, places, []), strict=True)
        ]

    found = []
    for project in editor.window.projects:
        found += await editor.look_up(project, partial(find, project))
    return found


async def _find_at_cursor(
    editor: Editor, params: types.DefinitionParams | types.ReferenceParams, find: _Finder
) -> list[types.Location]:
    if (view := editor.view(params.text_document.uri)) is None:
        return []
    row, column = editor.place_of(view, params.position)
    cells = editor.documents.cells_before(view)

    def work(resolver: Resolver) -> list[types.Location]:
        places = () if view.project.catalog.is_set_aside(view.path) else find(resolver, view.path, row + 1, column)
        return _locations(editor, view.project, places, cells)

    return await editor.look_up(view.project, work, view)


def _locations(editor: Editor, project: Project, places: Iterable[Location], cells: list[View]) -> list[types.Location]:
    """For the thread of look-ups. A place in one of `cells` is given in that cell."""
    locations = []
    uri_of = cache(partial(editor.uri_of, project))
    file_of = cache(project.lookup_resolver.sources.file)
    for place in places:
        uri = uri_of(place.path)
        lines = file_of(place.path).lines
        row = place.line - 1
        line = lines[row] if row < len(lines) else ""
        if cell := next((it for it in reversed(cells) if it.path == place.path and it.first_row <= row), None):
            uri = cell.document.uri
            row -= cell.first_row
        start = types.Position(row, units_of(line[: place.column], editor.encoding))
        end = types.Position(row, units_of(line[: place.column + len(place.name)], editor.encoding))
        locations.append(types.Location(uri, types.Range(start, end)))
    return locations
