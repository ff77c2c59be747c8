"""The `moorline.*` commands. Each takes at most one argument, an object."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams, JsonRpcRequestCancelled

from moorline_indexer.errors import MoorlineError
from moorline_indexer.lookup.hits import Hit
from moorline_indexer.lookup.resolver import Resolver
from moorline_indexer.lookup.search import MAX_HITS, Search
from moorline_indexer.lookup.structure import MAX_DEPTH, Relation, Structure
from moorline_server.answers.answer import Answer
from moorline_server.answers.asking import Asker
from moorline_server.completion.context import Piece
from moorline_server.completion.explain import details_of, markdown_of
from moorline_server.lsp.documents import file_of
from moorline_server.lsp.editor import Editor
from moorline_server.lsp.monitor import Monitor
from moorline_server.lsp.navigation import Navigation
from moorline_server.lsp.suggestions import ADD_IMPORTS, add_imports
from moorline_server.models.backend import Stop, StoppedError
from moorline_server.session.project import Project

ANSWER = "moorline/answer"
_REQUEST_FAILED = -32803
Options = Mapping[str, Any]
_Value = TypeVar("_Value")


class Commands:
    def __init__(self, editor: Editor, navigation: Navigation, monitor: Monitor) -> None:
        self._editor, self._navigation, self._monitor = editor, navigation, monitor
        self.table: dict[str, Callable[[Options], Awaitable[object]]] = {
            "moorline.status": self._status,
            "moorline.reindex": self._reindex,
            "moorline.explain": self._explain,
            "moorline.search": self._search,
            "moorline.symbol": self._symbol,
            "moorline.ask": self._ask,
            ADD_IMPORTS: self._add_imports,
        }

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        if params.command not in self.table:
            raise JsonRpcInvalidParams(f"{params.command} is not a command. Use one of {', '.join(self.table)}.")
        options = next(iter(params.arguments or ()), None) or {}
        if not isinstance(options, Mapping):
            raise JsonRpcInvalidParams(f"{params.command} takes one argument, an object.")
        try:
            return await self.table[params.command](options)
        except MoorlineError as error:
            raise JsonRpcException(str(error), _REQUEST_FAILED) from None
        except StoppedError:
            raise JsonRpcRequestCancelled("A newer request took this one's place.") from None

    async def _status(self, _options: Options) -> object:
        window = self._editor.window
        window.completer.host.start()
        for project in window.projects:
            await asyncio.to_thread(project.poll)
        return await asyncio.to_thread(window.status)

    async def _reindex(self, options: Options) -> object:
        window, rebuild = self._editor.window, _option(options, "rebuild", bool, False)
        window.configure()
        self._monitor.announce("Reindexing")
        try:
            before = 0
            for project in window.projects:
                before += (await asyncio.to_thread(project.poll)).embedded
                if project.keeper:
                    await asyncio.to_thread(project.keeper.refresh, rebuild=rebuild)
                window.changed.set()
                await asyncio.to_thread(project.wait, vectors=True)
        finally:
            self._monitor.conclude()
        return window.report() | {"embedded": max(0, sum(it.progress.embedded for it in window.projects) - before)}

    async def _explain(self, _options: Options) -> object:
        completer = self._editor.window.completer
        project, suggestion = completer.last_project or self._editor.window.projects[0], completer.last
        uris = [self._editor.uri_of(project, piece.path) for piece in reversed(suggestion.pieces)]

        def place_of(piece: Piece) -> str:
            return f"{piece.path}:{piece.start_line}"

        details = details_of(suggestion)
        context = [hit | {"uri": uri} for hit, uri in zip(details["context"], uris, strict=True)]
        return details | {"context": context, "markdown": markdown_of(suggestion, place_of)}

    async def _search(self, options: Options) -> object:
        query, limit = _option(options, "query", str), _bounded(options, "limit", 10, MAX_HITS)

        def find(project: Project, resolver: Resolver) -> list[Hit]:
            return Search(resolver, project.nearest).find(query, limit)

        found: list[tuple[Hit, Project]] = []
        for project in self._projects(options):
            hits = await self._navigation.look_up(project, partial(find, project))
            found += [(hit, project) for hit in hits]
        found.sort(key=lambda pair: -pair[0].score)
        return [self._json(project, hit) for hit, project in found[:limit]]

    async def _symbol(self, options: Options) -> object:
        name, depth = _option(options, "name", str), _bounded(options, "depth", 1, MAX_DEPTH)
        relation = _option(options, "relation", str, Relation.DEFINITIONS.value)
        if relation not in list(Relation):
            raise JsonRpcInvalidParams(f"`relation` must be one of {', '.join(Relation)}.")
        found = []
        for project in self._projects(options):
            hits = await self._navigation.look_up(
                project, lambda it: Structure(it).find(name, Relation(relation), depth)
            )
            found += [self._json(project, hit) for hit in hits]
        return found

    async def _ask(self, options: Options) -> object:
        window, loop = self._editor.window, asyncio.get_running_loop()
        question, project = _option(options, "question", str), self._projects(options)[0]
        retrieval = _option(options, "retrieval", bool, project.settings.retrieval)
        buffers, host = self._editor.documents.buffers(project), window.ask_host

        def on_text(text: str) -> None:
            loop.call_soon_threadsafe(self._editor.server.protocol.notify, ANSWER, {"question": question, "text": text})

        def work(stop: Stop) -> Answer:
            resolver = project.new_resolver()
            resolver.refresh(buffers)
            search = Search(resolver, project.nearest, project.rerank)
            asker = Asker(resolver, search, lambda: host.lease(stop, waits_for_download=True))
            return asker.ask(question, stop, on_text, retrieval=retrieval)

        answer = await asyncio.wrap_future(window.answering.submit(work))
        result = answer.to_json(explain=_option(options, "explain", bool, False))
        return result | {"citations": [self._json(project, hit) for hit in answer.citations]}

    async def _add_imports(self, options: Options) -> object:
        add_imports(self._editor, _option(options, "uri", str), [str(it) for it in _option(options, "imports", list)])
        return None

    def _projects(self, options: Options) -> list[Project]:
        """All of them, or the one that holds the file named by `uri`."""
        uri, window = _option(options, "uri", str, ""), self._editor.window
        return [window.project_of(file_of(uri))] if uri else window.projects

    def _json(self, project: Project, hit: Hit) -> dict[str, object]:
        return hit.to_json() | {"uri": self._editor.uri_of(project, hit.path) if hit.is_in_a_file else None}


def _option(options: Options, name: str, kind: type[_Value], default: _Value | None = None) -> _Value:
    value = default if options.get(name) is None else options[name]
    if not isinstance(value, kind):
        raise JsonRpcInvalidParams(f"The argument needs `{name}`, a {kind.__name__}.")
    return value


def _bounded(options: Options, name: str, default: int, most: int) -> int:
    if (value := _option(options, name, int, default)) < 1:
        raise JsonRpcInvalidParams(f"`{name}` must be 1 or more.")
    return min(value, most)
