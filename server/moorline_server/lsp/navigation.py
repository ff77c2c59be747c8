"""Definitions, references and workspace symbols. They run on a thread of their own, and never need a model."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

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

_Result = TypeVar("_Result")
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


class Navigation:
    """The handlers of the requests that lead to places in the workspace."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor

    async def look_up(self, project: Project, work: Callable[[Resolver], _Result], view: View | None = None) -> _Result:
        snapshot = self._editor.documents.snapshot(project)
        over = {view.path: view.text} if view else {}
        return await asyncio.wrap_future(self._editor.window.lookups.submit(project, snapshot, work, over))

    async def definition(self, params: types.DefinitionParams) -> list[types.Location]:
        return await self._at(params, go_to)

    async def references(self, params: types.ReferenceParams) -> list[types.Location]:
        """Those that match by name only come after the exact ones."""

        def find(resolver: Resolver, path: str, line: int, column: int) -> Iterable[Location]:
            graph = Graph(resolver)
            targets = definitions_at(resolver, path, line, column).places[:_MAX_TARGETS]
            uses = sorted((use for target in targets for use in graph.uses(target)), key=lambda use: not use.is_exact)
            return dict.fromkeys([*(targets if params.context.include_declaration else ()), *(it.at for it in uses)])

        return await self._at(params, find)

    async def symbols(self, params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
        found: list[types.SymbolInformation] = []
        for project in self._editor.window.projects:

            def find(resolver: Resolver, project: Project = project) -> list[types.SymbolInformation]:
                stored = find_symbols(project.catalog, resolver.sources.buffers, params.query, _MAX_SYMBOLS)
                places = (Location.of_symbol(it.path, it.symbol) for it in stored)
                return [
                    types.SymbolInformation(
                        location=location,
                        name=it.symbol.name,
                        kind=_KINDS[it.symbol.kind],
                        container_name=it.symbol.owner or None,
                    )
                    for it, location in zip(stored, self._located(project, resolver, places, []), strict=True)
                ]

            found += await self.look_up(project, find)
        return found

    async def _at(
        self,
        params: types.DefinitionParams | types.ReferenceParams,
        find: Callable[[Resolver, str, int, int], Iterable[Location]],
    ) -> list[types.Location]:
        view = self._editor.view(params.text_document.uri)
        if view is None:
            return []
        row, column = self._editor.place_of(view, params.position)
        project = view.project
        path = view.path
        cells = self._editor.documents.cells_before(view)

        def work(resolver: Resolver) -> list[types.Location]:
            places = () if project.catalog.is_set_aside(path) else find(resolver, path, row + 1, column)
            return self._located(project, resolver, places, cells)

        return await self.look_up(project, work, view)

    def _located(
        self, project: Project, resolver: Resolver, places: Iterable[Location], cells: Sequence[View]
    ) -> list[types.Location]:
        locations = []
        files: dict[str, tuple[str, list[str]]] = {}
        for place in places:
            if place.path not in files:
                files[place.path] = self._editor.uri_of(project, place.path), resolver.sources.file(place.path).lines
            uri, lines = files[place.path]
            row = place.line - 1
            line = lines[row] if row < len(lines) else ""
            if cell := next((it for it in reversed(cells) if it.path == place.path and it.first_row <= row), None):
                uri = cell.document.uri
                row = row - cell.first_row
            start, end = (
                types.Position(row, units_of(line[:column], self._editor.encoding))
                for column in (place.column, place.column + len(place.name))
            )
            locations.append(types.Location(uri, types.Range(start, end)))
        return locations
